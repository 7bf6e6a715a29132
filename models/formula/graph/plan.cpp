#include "models/formula/graph/plan.hpp"

#include <algorithm>
#include <set>

#include "common/fail.hpp"
#include "models/formula/graph/exponentials.hpp"
#include "models/formula/graph/functions.hpp"
#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {
namespace {

/// The passes, which take a recorded formula down to primitives.
class Lowering {
 public:
  /// Adds an output's mantissa and exponent to `factors`, and those of its prior to `priors`.
  Plan::Output lower(const Formula::Output& output, std::vector<NodeId>& factors,
                     std::vector<NodeId>& priors) {
    const auto split = [&](std::optional<NodeId> id) -> Exponential {
      if (!id) return {output.op == Op::product ? 1 : 0};
      const Real recorded = value_of(*id);
      const Real value =
          safe_logs_(output.op == Op::log_product ? Exponentials::loosened(recorded) : recorded);
      const bool splits = output.op == Op::product && !output.power_of_two;
      return splits ? exponentials_.split(value) : Exponential{value};
    };
    Exponential factor = split(output.factor);
    const Exponential prior = split(output.prior);
    Base base =
        is_constant(factor.exponent, 0) && is_constant(prior.exponent, 0) ? Base::none : Base::e;
    if (output.power_of_two) {
      factor.exponent = safe_logs_(value_of(*output.power_of_two));
      base = Base::two;
    }
    const int mantissa = static_cast<int>(factors.size());
    factors.push_back(id_of(expand_(factor.mantissa)));
    if (base != Base::none) factors.push_back(id_of(expand_(factor.exponent)));
    for (const Real part : {prior.mantissa, prior.exponent}) priors.push_back(id_of(expand_(part)));
    return {output.op, base, output.prior.has_value(), mantissa};
  }

 private:
  Real with_definition(Real value) {
    const std::vector<Real> operands = operands_of(value);
    if (operands.empty()) return value;
    for (const auto define : {define_elementary, define_special}) {
      const auto defined = define(node_of(value).operation, operands.front(), operands.back());
      if (defined) return expand_(*defined);
    }
    return value;
  }

  Exponentials exponentials_;
  Rewriter safe_logs_{[this](Real value) { return exponentials_.with_safe_log(value); }};
  Rewriter expand_{[this](Real value) { return with_definition(value); }};
};

bool is_leaf(const Node& node) {
  return node.operands.empty() && node.operation != Operation::constant;
}

/// Leaves and integrals vary.
NodeRole role_at_the_start(const Node& node) {
  return is_leaf(node) || node.covers_a_range() ? NodeRole::varying : NodeRole::computed;
}

/// A state's values are uniform, and leaves vary.
NodeRole role_within_a_state(const Node& node) {
  if (node.is_once_a_state() && node.operation != Operation::constant) return NodeRole::uniform;
  return role_at_the_start(node);
}

Program schedule_from_the_start(const Graph& graph, std::vector<NodeId> outputs) {
  return schedule(graph, std::move(outputs),
                  [&](NodeId id) { return role_at_the_start(graph[id]); });
}

Plan::Integral plan_integral(const Graph& graph, NodeId integral) {
  const auto program_for = [&](NodeId function) {
    return schedule(graph, {function}, [&](NodeId id) { return role_within_a_state(graph[id]); });
  };
  const auto& operands = graph[integral].operands;
  std::vector<NodeId> ends(operands.begin() + 1, operands.end());
  Program integrand = program_for(operands.front());
  std::vector<NodeId> wanted = integrand.uniform;
  std::optional<Program> stepped;
  if (graph[integral].operation == Operation::sum_at_steps) {
    stepped = program_for(ends.back());
    ends.pop_back();
    wanted.insert(wanted.end(), stepped->uniform.begin(), stepped->uniform.end());
  }
  if (ends.size() > 2 + most_points) fail("an integral may have {} points", most_points);
  wanted.insert(wanted.end(), ends.begin(), ends.end());
  return {integral, schedule_from_the_start(graph, wanted), std::move(integrand),
          std::move(stepped)};
}

/// Values of a row take memory, so those that only a rare side needs are not kept.
Program schedule_factors(const Graph& graph, const std::vector<NodeId>& factors) {
  const auto role_if_all_are_kept = [&](NodeId id) {
    return graph[id].dependence == Dependence::row ? NodeRole::varying
                                                   : role_within_a_state(graph[id]);
  };
  const Program usual = schedule(graph, factors, role_if_all_are_kept, RareSides::left_out);
  const std::set<NodeId> kept(usual.varying.begin(), usual.varying.end());
  return schedule(graph, factors, [&](NodeId id) {
    return kept.contains(id) ? NodeRole::varying : role_within_a_state(graph[id]);
  });
}

}  // namespace

std::int64_t Plan::cost_of_a_factor() const {
  return factor.cost + coefficients + 5 * std::ssize(outputs);
}

std::int64_t Plan::cost_of_a_state() const {
  std::int64_t cost = state.cost + 500 * std::ssize(outputs);
  for (const Integral& integral : integrals)
    cost += first_panels * panel_points * (integral.integrand.cost + 40);
  return cost;
}

int Plan::integral_number(NodeId node) const {
  return static_cast<int>(std::ranges::find(integrals, node, &Integral::node) - integrals.begin());
}

NodeRole Plan::role_in_factor(NodeId node) const {
  const bool kept =
      graph[node].dependence == Dependence::row && std::ranges::count(planes, node) > 0;
  return kept ? NodeRole::varying : role_within_a_state(graph[node]);
}

Plan make_plan(Formula formula, RowValues row_values) {
  Plan plan{.graph = std::move(formula.graph), .parameters = formula.parameters};
  const Graph& graph = plan.graph;
  std::vector<NodeId> factors;
  std::vector<NodeId> priors;
  {
    const Recording recording(plan.graph);
    Lowering lowering;
    for (const Formula::Output& output : formula.outputs) {
      if (output.prior && !graph[*output.prior].is_once_a_state())
        fail("a prior may not read the data");
      plan.outputs.push_back(lowering.lower(output, factors, priors));
    }
  }
  for (const NodeId id : formula.roots()) {
    if (graph[id].dependence >= Dependence::first_variable) {
      fail("an integral's variable was used outside of its function");
    }
  }

  plan.factor =
      row_values == RowValues::kept
          ? schedule_factors(graph, factors)
          : schedule(graph, factors, [&](NodeId id) { return role_within_a_state(graph[id]); });
  std::vector<NodeId> computed_planes;
  for (const NodeId id : plan.factor.varying) {
    const Operation operation = graph[id].operation;
    if (operation == Operation::predictor) {
      plan.coefficients = graph[id].index();
      continue;
    }
    plan.planes.push_back(id);
    if (operation != Operation::column) computed_planes.push_back(id);
  }
  plan.row = schedule_from_the_start(graph, computed_planes);

  std::vector<NodeId> state_values = plan.factor.uniform;
  state_values.insert(state_values.end(), priors.begin(), priors.end());
  plan.state = schedule_from_the_start(graph, state_values);
  for (const NodeId id : graph.reachable(state_values)) {
    if (graph[id].covers_a_range()) plan.integrals.push_back(plan_integral(graph, id));
  }
  return plan;
}

}  // namespace prodstream::detail::formula
