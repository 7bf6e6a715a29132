#include "models/likelihood/pass.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "models/formula/graph/derivatives.hpp"
#include "models/formula/graph/exponentials.hpp"
#include "models/formula/graph/log_form.hpp"
#include "models/formula/graph/slopes.hpp"

namespace prodstream::detail::likelihood {
namespace {

using namespace formula;

/// Logarithms, or their derivatives: one for each row, and one that counts once.
struct Summand {
  Real row = 0;
  Real prior = 0;
};

/// A regression's predictor is written out, so that it can be differentiated.
Real with_plain_predictor(Real value) {
  const Node node = node_of(value);
  if (node.operation != Operation::predictor) return value;
  Real sum = leaf(Operation::parameter, 0);
  for (int term = 1; term < node.index(); ++term)
    sum = fma(leaf(Operation::parameter, term), leaf(Operation::column, term), sum);
  return sum;
}

Summand logarithms_of(const Formula::Output& output) {
  Rewriter plain(with_plain_predictor);
  const auto logarithm = [&](std::optional<NodeId> id) -> Real {
    if (!id) return 0;
    return output.op == Op::product ? log(plain(value_of(*id))) : plain(value_of(*id));
  };
  Summand logs{logarithm(output.factor), logarithm(output.prior)};
  if (output.power_of_two) logs.row += plain(value_of(*output.power_of_two)) * std::numbers::ln2;
  return logs;
}

std::vector<Summand> summands_of(const Density& density, Depth depth) {
  const auto column = [](std::optional<int> index) {
    return index ? leaf(Operation::column, *index) : 1;
  };
  const Real weight = column(density.weight_column);
  const Real share = column(density.count_column) * weight;
  const auto weighted = [&](Real term) { return select(share == 0, 0, chained(share, term)); };

  const Summand logs = logarithms_of(density.formula.outputs.front());
  std::vector<Summand> all{{weighted(Exponentials::loosened(logs.row)), logs.prior}};
  if (depth == Depth::value) return all;

  const int count = density.formula.parameters;
  Derivatives derivatives(count);
  const std::vector<Real> row = derivatives.gradient(in_log_form(logs.row));
  const std::vector<Real> prior = derivatives.gradient(in_log_form(logs.prior));
  for (int i = 0; i < count; ++i) all.push_back({weighted(row[i]), prior[i]});
  for (int i = 0; depth != Depth::gradient && i < count; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Real of_prior = derivatives.by(j, prior[i]);
      if (depth == Depth::hessian) {
        all.push_back({weighted(derivatives.by(j, row[i])), of_prior});
      } else {
        all.push_back({weighted(chained(chained(weight, row[i]), row[j])), chained(-1, of_prior)});
      }
    }
  }
  return all;
}

template <class Test>
bool any_node(const Formula& formula, Test test) {
  return std::ranges::any_of(formula.graph.reachable(formula.roots()),
                             [&](NodeId id) { return test(formula.graph[id]); });
}

}  // namespace

bool Density::has_integrals() const {
  return any_node(formula, [](const Node& node) { return node.operation == Operation::integral; });
}

bool Density::has_kinks() const {
  return any_node(formula, [](const Node& node) {
    using enum Operation;
    constexpr std::array branching{abs, min, max, less, less_equal, floor, sign, remainder};
    return std::ranges::count(branching, node.operation) > 0 &&
           (node.dependence & Dependence::state) != 0;
  });
}

Pass make_pass(const Density& density, Depth depth) {
  Formula sums{density.formula.graph, density.formula.parameters, {}};
  std::vector<int> outputs;
  {
    const Recording recording(sums.graph);
    std::map<std::pair<NodeId, NodeId>, int> known;
    for (const auto& [row, prior] : summands_of(density, depth)) {
      const auto [found, added] = known.try_emplace({id_of(row), id_of(prior)}, known.size());
      outputs.push_back(found->second);
      if (!added) continue;
      sums.outputs.push_back({.op = Op::sum, .factor = id_of(row)});
      if (!is_constant(prior, 0)) sums.outputs.back().prior = id_of(prior);
    }
  }
  return {make_plan(std::move(sums)), std::move(outputs)};
}

}  // namespace prodstream::detail::likelihood
