#include "models/formula/graph/stepped_integrand.hpp"

#include <algorithm>

#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {
namespace {

/// A rule for a Rewriter, which leaves only comparisons and floors to jump.
Real with_plain_steps(Real value) {
  const auto all = operands_of(value);
  switch (node_of(value).operation) {
    case Operation::sign:
      return (0 < all[0]).truth - (all[0] < 0).truth;
    case Operation::copysign:
      return select(all[1] < 0, -abs(all[0]), abs(all[0]));
    case Operation::remainder:
      return all[0] - all[1] * floor(all[0] / all[1]);
    case Operation::arctan2:
      return select(all[0] < 0, -1, 1) * arctan2(abs(all[0]), all[1]);
    default:
      return value;
  }
}

bool is_stepped(const Node& node) {
  return node.operation == Operation::less || node.operation == Operation::less_equal ||
         node.operation == Operation::floor;
}

}  // namespace

SteppedIntegrand::SteppedIntegrand(Real integral)
    : variable_(leaf(Operation::variable, node_of(integral).index())),
      low_(operands_of(integral)[1]),
      high_(operands_of(integral)[2]),
      margin_(frozen(copysign(abs(low_) + abs(high_), high_ - low_) * step_margin)) {
  const unsigned own = node_of(variable_).dependence;
  const auto varies = [own](Real value) { return (node_of(value).dependence & own) != 0; };
  Rewriter plain([&](Real value) { return varies(value) ? with_plain_steps(value) : value; });
  integrand_ = id_of(plain(operands_of(integral)[0]));
  const Graph& graph = Recording::current().graph();
  for (const NodeId id : graph.reachable({&integrand_, 1})) {
    if ((graph[id].dependence & own) == 0) continue;
    varying_.push_back(id);
    if (is_stepped(graph[id])) stepped_.push_back(id);
  }
}

Real SteppedIntegrand::fall_at_step(std::size_t index) const {
  return around(variable_, index).before - around(variable_, index + 1).after;
}

Real SteppedIntegrand::after_low() const { return around(low_, stepped_.size()).after; }
Real SteppedIntegrand::before_high() const { return around(high_, 0).before; }

SteppedIntegrand::Sides SteppedIntegrand::around(Real x, std::size_t changed) const {
  Recording& recording = Recording::current();
  std::unordered_map<NodeId, Sides> known{{id_of(variable_), {x - margin_, x + margin_}}};
  const auto sides_of = [&](NodeId id) {
    const auto found = known.find(id);
    return found != known.end() ? found->second : Sides{value_of(id), value_of(id)};
  };
  std::size_t stepped_so_far = 0;
  for (const NodeId id : varying_) {
    const Node& node = recording.graph()[id];
    if (node.operands.empty()) continue;
    const auto on = [&](Real Sides::* side) {
      std::vector<Real> operands(node.operands.size());
      std::ranges::transform(node.operands, operands.begin(),
                             [&](NodeId operand) { return sides_of(operand).*side; });
      return recording.add(node.operation, operands, node.number);
    };
    if (is_stepped(node)) {
      const Real value = on(stepped_so_far++ < changed ? &Sides::after : &Sides::before);
      known[id] = {value, value};
    } else {
      known[id] = {on(&Sides::before), on(&Sides::after)};
    }
  }
  return sides_of(integrand_);
}

Real level_of(Real stepped) {
  const auto all = operands_of(stepped);
  return all.size() == 1 ? all[0] : all[0] - all[1];
}

}  // namespace prodstream::detail::formula
