#include "models/formula/graph/derivatives.hpp"

#include "models/formula/graph/exponents.hpp"
#include "models/formula/graph/slopes.hpp"
#include "models/formula/graph/stepped_integrand.hpp"

namespace prodstream::detail::formula {
namespace {

bool moves(const Node& node, unsigned with = Dependence::state) {
  return (node.dependence & with) != 0 && node.operation != Operation::frozen;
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
      adjoints[side.parent] = plus_chained(adjoints[side.parent], 1, picked);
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

Derivatives::Derivatives(int parameters) {
  for (int index = 0; index < parameters; ++index)
    parameters_.push_back(leaf(Operation::parameter, index));
}

Real Derivatives::by_leaf(Real input, Real value) {
  const Graph& graph = Recording::current().graph();
  const unsigned with = graph[id_of(input)].dependence;
  if (is_constant(value) || !moves(graph[id_of(value)], with)) return 0;
  std::unordered_map<NodeId, Real>& known = known_[id_of(input)];
  if (const auto found = known.find(id_of(value)); found != known.end()) return found->second;
  // Without recursion, since a long sum is a deep graph.
  for (std::vector pending{id_of(value)}; !pending.empty();) {
    const NodeId id = pending.back();
    if (!known.contains(id)) {
      const std::size_t before = pending.size();
      for (const NodeId operand : graph[id].operands) {
        if (moves(graph[operand], with) && !known.contains(operand)) pending.push_back(operand);
      }
      if (pending.size() > before) continue;
      const Real derivative = from_operands(input, value_of(id));
      known[id] = derivative;
    }
    pending.pop_back();
  }
  return known.at(id_of(value));
}

Real Derivatives::from_operands(Real input, Real value) {
  const Node& node = node_of(value);
  if (node.operands.empty()) return id_of(value) == id_of(input) ? 1 : 0;
  if (node.operation == Operation::integral) return of_integral(input, value);
  if (node.operation == Operation::sum_at_steps) return of_sum_at_steps(input, value);
  if (const auto pick = pick_of(value))
    return select(pick->condition, by_leaf(input, pick->yes), by_leaf(input, pick->no));
  Real sum = 0;
  for (int operand = 0; operand < std::ssize(node.operands); ++operand) {
    const Real inner = by_leaf(input, value_of(node.operands[operand]));
    if (!is_constant(inner, 0)) sum = plus_chained(sum, slope_of(value, operand), inner);
  }
  return sum;
}

Real Derivatives::times_speed(Real factor, Real parameter, Real stepped, Real variable) {
  const Real level = level_of(stepped);
  const Real rise = by_leaf(parameter, level);
  const Real slope = by_leaf(variable, level);
  if (is_constant(rise, 0) || is_constant(slope, 0) || is_constant(factor, 0)) return 0;
  const Real speed = -(rise / slope);
  // On the unused side of a choice, a level may become NaN while the integrand stays as it is.
  return select(factor == 0 && !(abs(speed) < HUGE_VAL), 0, factor * speed);
}

/// Leibniz's rule. A step that moves counts as a limit does.
Real Derivatives::of_integral(Real parameter, Real integral) {
  const int depth = node_of(integral).index();
  auto operands = operands_of(integral);
  const auto over_the_range = [&](Operation operation, Real function) -> Real {
    operands.front() = function;
    return is_constant(function, 0) ? 0 : Recording::current().add(operation, operands, depth);
  };
  Real sum = over_the_range(Operation::integral, by_leaf(parameter, operands.front()));

  const SteppedIntegrand integrand(integral);
  if (const Real speed = by_leaf(parameter, operands[1]); !is_constant(speed, 0))
    sum = plus(sum, -integrand.after_low() * speed);
  if (const Real speed = by_leaf(parameter, operands[2]); !is_constant(speed, 0))
    sum = plus(sum, integrand.before_high() * speed);

  operands.emplace_back();
  for (std::size_t index = 0; index < integrand.stepped_functions().size(); ++index) {
    const Real stepped = operands.back() = value_of(integrand.stepped_functions()[index]);
    if (is_constant(by_leaf(parameter, level_of(stepped)), 0)) continue;
    const Real gain = times_speed(integrand.fall_at_step(index), parameter, stepped,
                                  leaf(Operation::variable, depth));
    sum = plus(sum, over_the_range(Operation::sum_at_steps, gain));
  }
  return sum;
}

Real Derivatives::of_sum_at_steps(Real parameter, Real sum) {
  const int depth = node_of(sum).index();
  const Real variable = leaf(Operation::variable, depth);
  auto operands = operands_of(sum);
  Real& term = operands.front();
  const Real in_place = by_leaf(parameter, term);
  term = plus(in_place, times_speed(by_leaf(variable, term), parameter, operands.back(), variable));
  if (is_constant(term, 0)) return 0;
  return Recording::current().add(Operation::sum_at_steps, operands, depth);
}

std::vector<Real> Derivatives::gradient(Real value) {
  const Graph& graph = Recording::current().graph();
  Paths paths;
  std::map<NodeId, Paths::Adjoints> adjoints{{id_of(value), {{0, 1}}}};
  std::vector<Paths::Adjoints> sums(parameters_.size(), {{0, 0}});
  const auto add = [](Paths::Adjoints& to, int path, Real adjoint, Real slope) {
    if (!is_constant(slope, 0)) to[path] = plus_chained(to[path], adjoint, slope);
  };
  const auto pass_on = [&](Real operand, int path, Real adjoint, Real slope = 1) {
    add(adjoints[id_of(operand)], path, adjoint, slope);
  };
  while (!adjoints.empty()) {
    auto entry = adjoints.extract(std::prev(adjoints.end()));
    const Real at = value_of(entry.key());
    const Node& node = graph[entry.key()];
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
