#include "prodstream/formula/definition.hpp"

#include "common/fail.hpp"
#include "models/formula/graph/formula.hpp"
#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

Formula record_formula(const Definition& definition, int columns) {
  if (columns > 1 && !definition.regression && definition.columns.empty()) {
    fail("the formula reads one column, but the data has {}; name them in its `columns`", columns);
  }
  const int coefficients = definition.regression ? columns : 0;
  Formula formula{.parameters = coefficients + static_cast<int>(definition.parameters.size())};
  const Recording recording(formula.graph, most_recorded_nodes);
  const auto leaves = [](Operation operation, int first, int end) {
    std::vector<Real> all;
    for (int index = first; index < end; ++index) all.push_back(leaf(operation, index));
    return all;
  };
  const Definition::Answer answer =
      definition.call({leaves(Operation::column, 0, definition.regression ? 1 : columns),
                       leaf(Operation::predictor, coefficients),
                       leaves(Operation::parameter, coefficients, formula.parameters)});

  for (std::size_t index = 0; index < answer.factors.size(); ++index) {
    const auto& [value, power] = answer.factors[index];
    const Op op = definition.outputs.empty() ? definition.op
                                             : definition.outputs[index].op.value_or(definition.op);
    if (power && op != Op::product) fail("only a product's factor can be Scaled");
    Formula::Output& output = formula.outputs.emplace_back(Formula::Output{op, id_of(value)});
    if (power) output.power_of_two = id_of(*power);
    if (answer.prior && index == 0) output.prior = id_of(*answer.prior);
  }
  return formula;
}

}  // namespace prodstream::detail::formula
