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
      inputs_(std::ssize(used_parameters_) + std::ssize(plan.integrals) + 1),
      state_(plan.graph, plan.state),
      panels_(plan.integrals.empty() ? 0 : most_panels) {
  connect(plan.state, state_);
  for (const Plan::Integral& planned : plan.integrals) {
    Integral& integral =
        integrals_.emplace_back(Integral{{plan.graph, planned.setup},
                                         {plan.graph, planned.integrand},
                                         std::vector<double>(planned.setup.outputs.size())});
    connect(planned.setup, integral.setup);
    connect(planned.integrand, integral.integrand);
    for (std::size_t index = 0; index < planned.integrand.uniform.size(); ++index) {
      integral.integrand.set_uniform(index, &integral.inputs[index]);
    }
  }
  for (int point = 0; point < panel_points; ++point) weights_[point] = PointWeights::of(point);
}

void StateValues::connect(const Program& program, Interpreter& interpreter) const {
  for (std::size_t index = 0; index < program.varying.size(); ++index) {
    const NodeId id = program.varying[index];
    const Node& node = plan_.graph[id];
    // A variable is no integral, and so comes after them all.
    const std::int64_t block =
        node.operation == Operation::parameter
            ? std::ranges::find(used_parameters_, node.index()) - used_parameters_.begin()
            : std::ssize(used_parameters_) + plan_.integral_number(id);
    interpreter.set_varying(index, inputs_[block]);
  }
}

std::optional<std::int64_t> StateValues::compute(const double* parameters, std::int64_t states) {
  std::int64_t block = 0;
  for (const int index : used_parameters_)
    inputs_.gather(block++, parameters + index, states, plan_.parameters);
  std::optional<std::int64_t> unconverged;
  for (std::size_t number = 0; number < integrals_.size(); ++number) {
    integrals_[number].setup.run(states);
    double* const values = inputs_[block++];
    for (std::int64_t state = 0; state < states; ++state) {
      const Quadrature found = integrate_state(number, state);
      values[state] = found.value;
      if (!found.converged) unconverged = std::min(unconverged.value_or(state), state);
    }
    std::fill(values + states, values + padded(states), values[states - 1]);
  }
  state_.run(states);
  return unconverged;
}

/// On a grid, neighbouring states often have the same integral.
Quadrature StateValues::integrate_state(std::size_t number, std::int64_t state) {
  Integral& integral = integrals_[number];
  for (std::size_t index = 0; index < integral.inputs.size(); ++index) {
    const double value = integral.setup.output(index)[state];
    if (scalar::as_bits(value) != scalar::as_bits(integral.inputs[index])) integral.last.reset();
    integral.inputs[index] = value;
  }
  if (integral.last) return *integral.last;
  const auto ends =
      std::span(integral.inputs).subspan(plan_.integrals[number].integrand.uniform.size());
  return integral.last.emplace(integrate(
      ends.data(), static_cast<int>(ends.size()), panels_.data(),
      [&](Panel& panel) { measure(integral.integrand, panel); },
      [&](int index, const Panel& panel) { panels_[index] = panel; }));
}

void StateValues::measure(Interpreter& integrand, Panel& panel) {
  double* const points = inputs_[std::ssize(used_parameters_) + std::ssize(integrals_)];
  for (int point = 0; point < panel_points; ++point)
    points[point] = panel.point(weights_[point].place);
  integrand.run(panel_points);
  double sums[panel_points][4];
  for (int point = 0; point < panel_points; ++point) {
    const double value = integrand.output(0)[point];
    const PointWeights& weights = weights_[point];
    sums[point][0] = value * weights.value;
    sums[point][1] = std::fabs(value) * weights.value;
    sums[point][2] = value * weights.last_coefficient;
    sums[point][3] = value * weights.earlier_coefficient;
  }
  for (int half = panel_points / 2; half > 0; half /= 2) {
    for (int point = 0; point < half; ++point) {
      for (int sum = 0; sum < 4; ++sum) sums[point][sum] += sums[point + half][sum];
    }
  }
  panel.take_sums(sums[0][0], sums[0][1], sums[0][2], sums[0][3]);
}

}  // namespace prodstream::detail::formula
