#include "models/formula/graph/derivatives.hpp"

#include "models/formula/graph/exponents.hpp"
#include "models/formula/graph/slopes.hpp"

namespace prodstream::detail::formula {
namespace {

bool moves(const Node& node) {
  return (node.dependence & Dependence::state) != 0 && node.operation != Operation::frozen;
}

/// The integrand's value at `x`. Integrals inside it keep their own variables.
Real integrand_at(const Node& integral, Real x) {
  Recording& recording = Recording::current();
  std::unordered_map<NodeId, Real> replaced;
  for (const NodeId id : recording.graph().reachable(std::span(integral.operands).first(1))) {
    const Node node = recording.graph()[id];
    std::vector<Real> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(replaced.at(operand));
    if ((node.dependence & Dependence::first_variable << integral.index()) == 0) {
      replaced[id] = value_of(id);
    } else {
      replaced[id] = operands.empty() ? x : recording.add(node.operation, operands, node.number);
    }
  }
  return replaced.at(integral.operands[0]);
}

/// The sides of picks that lead to a node, as a tree whose root, 0, is taken by every row. An
/// adjoint stays apart for each path until it has passed all nodes that only this path needs, since
/// those may be NaN in the other rows.
class Paths {
 public:
  using Adjoints = std::map<int, Real>;

  int extended(int path, Condition condition, bool holds) {
    const auto [found, added] =
        known_.try_emplace({path, id_of(condition.truth), holds}, static_cast<int>(sides_.size()));
    if (added) sides_.push_back({path, condition, holds});
    return found->second;
  }

  /// Joins each adjoint to that of the pick's other side, or of the nearest shorter path.
  void join(Adjoints& adjoints) const {
    for (auto at = adjoints.end(); at != adjoints.begin();) {
      const auto [path, adjoint] = *--at;
      int outer = path;
      while (outer != 0 && (outer == path || !adjoints.contains(outer)))
        outer = sides_[outer].parent;
      if (path == 0) continue;
      const Side& side = sides_[path];
      const auto twin = known_.find({side.parent, id_of(side.condition.truth), !side.holds});
      const auto entry =
          twin != known_.end() ? adjoints.extract(twin->second) : Adjoints::node_type();
      if (entry.empty() && !adjoints.contains(outer)) continue;
      const Real other = entry.empty() ? 0 : entry.mapped();
      const Real picked =
          select(side.condition, side.holds ? adjoint : other, side.holds ? other : adjoint);
      adjoints[side.parent] = plus(adjoints[side.parent], picked);
      at = adjoints.erase(at);
    }
  }

 private:
  struct Side {
    int parent = 0;
    Condition condition = {};
    bool holds = true;
  };

  std::vector<Side> sides_{Side()};
  std::map<std::tuple<int, NodeId, bool>, int> known_;
};

}  // namespace

Real Derivatives::by(int parameter, Real value) {
  std::unordered_map<NodeId, Real>& known = known_[parameter];
  const Graph& graph = Recording::current().graph();
  if (!moves(node_of(value))) return 0;
  // Without recursion, since a long sum is a deep graph.
  for (std::vector pending{id_of(value)}; !pending.empty();) {
    const NodeId id = pending.back();
    if (!known.contains(id)) {
      const std::size_t before = pending.size();
      for (const NodeId operand : graph[id].operands) {
        if (moves(graph[operand]) && !known.contains(operand)) pending.push_back(operand);
      }
      if (pending.size() > before) continue;
      const Real derivative = from_operands(parameter, value_of(id));
      known[id] = derivative;
    }
    pending.pop_back();
  }
  return known.at(id_of(value));
}

Real Derivatives::from_operands(int parameter, Real value) {
  const Node node = node_of(value);
  if (node.operation == Operation::parameter) return node.index() == parameter ? 1 : 0;
  if (node.operation == Operation::integral) return of_integral(parameter, value);
  if (const auto pick = pick_of(value))
    return select(pick->condition, by(parameter, pick->yes), by(parameter, pick->no));
  Real sum = 0;
  for (int operand = 0; operand < std::ssize(node.operands); ++operand) {
    const Real inner = by(parameter, value_of(node.operands[operand]));
    if (!is_constant(inner, 0)) sum = plus_chained(sum, slope_of(value, operand), inner);
  }
  return sum;
}

/// Leibniz's rule, in which a point that moves carries the function's step along.
Real Derivatives::of_integral(int parameter, Real integral) {
  const Node node = node_of(integral);
  const std::vector<Real> operands = operands_of(integral);
  std::vector<Real> inner = operands;
  inner[0] = by(parameter, operands[0]);
  Real sum = 0;
  if (!is_constant(inner[0], 0))
    sum = Recording::current().add(Operation::integral, inner, node.number);
  const Real low = operands[1];
  const Real high = operands[2];
  for (std::size_t index = 1; index < operands.size(); ++index) {
    const Real end = operands[index];
    const Real speed = by(parameter, end);
    if (is_constant(speed, 0)) continue;
    const Real margin = frozen(copysign(abs(end) + abs(high - low), high - low) * 0x1p-47);
    const Real step = (index == 1 ? 0 : integrand_at(node, end - margin)) -
                      (index == 2 ? 0 : integrand_at(node, end + margin));
    const Condition within = min(low, high) < end && end < max(low, high);
    sum = plus(sum, index <= 2 ? step * speed : select(within, step * speed, 0));
  }
  return sum;
}

std::vector<Real> Derivatives::gradient(Real value) {
  const Graph& graph = Recording::current().graph();
  Paths paths;
  std::map<NodeId, Paths::Adjoints> adjoints{{id_of(value), {{0, 1}}}};
  std::vector<Paths::Adjoints> sums(known_.size(), {{0, 0}});
  const auto add = [](Paths::Adjoints& to, int path, Real adjoint, Real slope) {
    if (!is_constant(slope, 0)) to[path] = plus_chained(to[path], adjoint, slope);
  };
  const auto pass_on = [&](Real operand, int path, Real adjoint, Real slope = 1) {
    add(adjoints[id_of(operand)], path, adjoint, slope);
  };
  while (!adjoints.empty()) {
    auto entry = adjoints.extract(std::prev(adjoints.end()));
    const Real at = value_of(entry.key());
    const Node node = graph[entry.key()];
    if (!moves(node)) continue;
    paths.join(entry.mapped());
    for (const auto& [path, adjoint] : entry.mapped()) {
      if (node.is_once_a_state()) {
        for (int parameter = 0; parameter < std::ssize(sums); ++parameter)
          add(sums[parameter], path, adjoint, by(parameter, at));
      } else if (const auto pick = pick_of(at)) {
        pass_on(pick->yes, paths.extended(path, pick->condition, true), adjoint);
        pass_on(pick->no, paths.extended(path, pick->condition, false), adjoint);
      } else {
        for (int operand = 0; operand < std::ssize(node.operands); ++operand) {
          if (!moves(graph[node.operands[operand]])) continue;
          pass_on(value_of(node.operands[operand]), path, adjoint, slope_of(at, operand));
        }
      }
    }
  }
  std::vector<Real> slopes;
  for (Paths::Adjoints& sum : sums) {
    paths.join(sum);
    slopes.push_back(sum.at(0));
  }
  return slopes;
}

}  // namespace prodstream::detail::formula
