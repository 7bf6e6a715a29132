#include "models/formula/cpu/state_values.hpp"

namespace prodstream::detail::formula {
namespace {

std::vector<int> parameters_in(const Plan& plan) {
  std::vector<int> used;
  for (const NodeId id : plan.graph.reachable(plan.state.outputs)) {
    if (plan.graph[id].operation == Operation::parameter) used.push_back(plan.graph[id].index());
  }
  return used;
}

}  // namespace

StateValues::StateValues(const Plan& plan)
    : plan_(plan),
      used_parameters_(parameters_in(plan)),
      inputs_(std::ssize(used_parameters_) + std::ssize(plan.integrals)),
      state_(plan.graph, plan.state) {
  connect(plan.state, state_);
  for (const Plan::Integral& planned : plan.integrals) {
    integrals_.push_back({{plan.graph, planned.setup}, {plan.graph, planned}});
    connect(planned.setup, integrals_.back().setup);
    for (const NodeId id : planned.setup.varying)
      integrals_read_others_ |= plan.graph[id].covers_a_range();
  }
}

void StateValues::one_by_one(std::int64_t count, const Task& task) {
  for (std::int64_t number = 0; number < count; ++number) task(number);
}

void StateValues::connect(const Program& program, Interpreter& interpreter) const {
  for (std::size_t index = 0; index < program.varying.size(); ++index) {
    const NodeId id = program.varying[index];
    const Node& node = plan_.graph[id];
    const std::int64_t block =
        node.operation == Operation::parameter
            ? std::ranges::find(used_parameters_, node.index()) - used_parameters_.begin()
            : std::ssize(used_parameters_) + plan_.integral_number(id);
    interpreter.set_varying(index, inputs_[block]);
  }
}

std::optional<std::int64_t> StateValues::compute(const double* parameters, std::int64_t states,
                                                 const ForEach& for_each) {
  std::int64_t block = 0;
  for (const int index : used_parameters_)
    inputs_.gather(block++, parameters + index, states, plan_.parameters);
  const Task task = [this, states](std::int64_t number) { integrate_states(number, states); };
  (integrals_read_others_ ? one_by_one : for_each)(std::ssize(integrals_), task);
  state_.run(states);

  std::optional<std::int64_t> first;
  for (const Integral& integral : integrals_) {
    if (integral.unconverged) first = std::min(first.value_or(states), *integral.unconverged);
  }
  return first;
}

void StateValues::integrate_states(std::int64_t number, std::int64_t states) {
  auto& [setup, integrator, unconverged] = integrals_[number];
  setup.run(states);
  unconverged.reset();
  double* const values = inputs_[std::ssize(used_parameters_) + number];
  for (std::int64_t state = 0; state < states; ++state) {
    const Quadrature found = integrator.integrate_state(setup, state);
    values[state] = found.value;
    if (!found.converged && !unconverged) unconverged = state;
  }
  std::fill(values + states, values + padded(states), values[states - 1]);
}

}  // namespace prodstream::detail::formula
