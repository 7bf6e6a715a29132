// A formula that is written in C++, as a scan takes it.

#include "models/formula/scan/formula_model.hpp"
#include "prodstream/formula/definition.hpp"

namespace prodstream::detail::formula {

std::unique_ptr<Model> make_model(const Definition& definition) {
  const auto record = [definition](const FormulaModel::Names& columns) {
    FormulaModel::Recorded recorded{record_formula(definition, static_cast<int>(columns.size()))};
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
  return std::make_unique<FormulaModel>(FormulaModel::Source{
      .name = definition.name,
      .reads = definition.regression || definition.columns.size() > 1 ? Columns::all : Columns::one,
      .column_names = {definition.columns.begin(), definition.columns.end()},
      .objection = definition.objection,
      .record = record});
}

}  // namespace prodstream::detail::formula
