// run_model for a formula that is written in C++.

#include "models/formula/scan/formula_description.hpp"
#include "prodstream/formula/definition.hpp"
#include "prodstream/prodstream.hpp"

namespace prodstream::detail::formula {
namespace {

FormulaDescription describe(const Definition& definition) {
  const auto record = [&definition](const FormulaDescription::Names& columns) {
    FormulaDescription::Recorded recorded{
        record_formula(definition, static_cast<int>(columns.size()))};
    if (definition.regression) {
      recorded.parameters = columns;
      recorded.parameters.front() = "intercept";
    }
    recorded.parameters.insert(recorded.parameters.end(), definition.parameters.begin(),
                               definition.parameters.end());
    for (const FormulaOutput& output : definition.outputs)
      recorded.outputs.emplace_back(output.name);
    recorded.outputs.resize(recorded.formula.outputs.size());
    return recorded;
  };
  return FormulaDescription({.name = definition.name,
                             .reads = definition.regression || definition.columns.size() > 1
                                          ? Columns::all
                                          : Columns::one,
                             .column_names = {definition.columns.begin(), definition.columns.end()},
                             .objection = definition.objection,
                             .record = record});
}

}  // namespace

int run_formula(const Definition& definition, int argc, const char* const* argv) {
  return run_main(describe(definition).scanned(), argc, argv);
}

void run_formula(MPI_Comm comm, const Definition& definition, const ModelInputs& inputs,
                 const JobOptions& options) {
  run_on_inputs(comm, describe(definition).scanned(), inputs, options);
}

void run_formula(const Definition& definition, const ModelInputs& inputs,
                 const JobOptions& options) {
  run_formula(MPI_COMM_WORLD, definition, inputs, options);
}

}  // namespace prodstream::detail::formula
