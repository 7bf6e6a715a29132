#include "models/likelihood/sums/pass.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <set>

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
  const Node& node = node_of(value);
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

Real column_or_one(std::optional<int> index) { return index ? leaf(Operation::column, *index) : 1; }

/// Without the rows' counts and weights.
std::vector<Summand> summands_of(const Density& density, Depth depth) {
  const Summand logs = logarithms_of(density.formula.outputs.front());
  std::vector<Summand> all{{Exponentials::loosened(logs.row), logs.prior}};
  if (depth == Depth::value) return all;

  const int count = density.formula.parameters;
  Derivatives derivatives(count);
  const std::vector<Real> row = derivatives.gradient(in_log_form(logs.row));
  const std::vector<Real> prior = derivatives.gradient(in_log_form(logs.prior));
  for (int i = 0; i < count; ++i) all.push_back({row[i], prior[i]});
  const Real weight = column_or_one(density.weight_column);
  for (int i = 0; depth != Depth::gradient && i < count; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Real of_prior = derivatives.by(j, prior[i]);
      if (depth == Depth::hessian) {
        all.push_back({derivatives.by(j, row[i]), of_prior});
      } else {
        all.push_back({chained(chained(weight, row[i]), row[j]), chained(-1, of_prior)});
      }
    }
  }
  return all;
}

/// A rule for a Rewriter. An infinite slope that all rows share is a true one, and stays.
Real with_absorbing_zeros(Real value) {
  const Operation operation = node_of(value).operation;
  const std::vector<Real> all = operands_of(value);
  const bool divides = operation == Operation::divide;
  if (!divides && operation != Operation::multiply && operation != Operation::fma) return value;
  if (is_once_a_state(all[0]) || is_once_a_state(all[1])) return value;
  return select(divides ? all[0] == 0 : all[0] == 0 || all[1] == 0,
                operation == Operation::fma ? all[2] : 0, value);
}

/// A product's two factors, or else the term alone.
std::vector<Real> factors_of(Real term) {
  return node_of(term).operation == Operation::multiply ? operands_of(term) : std::vector{term};
}

/// A column costs nothing, and neither does a value that is there already.
bool have_fewer_factors_than_terms(const std::vector<Summand>& summands) {
  std::set<NodeId> terms;
  std::set<NodeId> factors;
  for (const Summand& summand : summands) {
    terms.insert(id_of(summand.row));
    for (const Real factor : factors_of(summand.row)) {
      if (node_of(factor).operation != Operation::column) factors.insert(id_of(factor));
    }
  }
  return factors.size() < terms.size();
}

/// Numbers things in the order in which they first come.
template <class Thing>
struct Numbering {
  int operator()(const Thing& thing) {
    const auto [found, added] = numbers.try_emplace(thing, things.size());
    if (added) things.push_back(thing);
    return found->second;
  }

  std::vector<Thing> things;
  std::map<Thing, int> numbers;
};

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

Pass make_pass(const Density& density, Depth depth, Zeros zeros) {
  Formula formula{density.formula.graph, density.formula.parameters, {}};
  Numbering<NodeId> values;
  Numbering<NodeId> priors;
  Numbering<Pass::Sum> sums;
  std::vector<Pass::Total> totals;
  {
    const Recording recording(formula.graph);
    std::vector<Summand> summands = summands_of(density, depth);
    Rewriter absorb(with_absorbing_zeros);
    for (std::size_t index = 1; zeros == Zeros::absorbing && index < summands.size(); ++index)
      summands[index].row = absorb(summands[index].row);
    const bool splits = have_fewer_factors_than_terms(summands);
    const Real share = column_or_one(density.count_column) * column_or_one(density.weight_column);
    // A row of weight 0 may hold anything.
    const auto number_of = [&](Real value) { return values(id_of(select(share == 0, 0, value))); };
    for (const auto& [row, prior] : summands) {
      const std::vector<Real> factors = splits ? factors_of(row) : std::vector{row};
      Pass::Sum sum{number_of(chained(share, factors.front()))};
      if (factors.size() > 1) sum.right = number_of(factors.back());
      totals.push_back({sums(sum), priors(id_of(prior))});
    }
  }
  formula.outputs.resize(std::max(values.things.size(), priors.things.size()), {.op = Op::sum});
  for (const auto& [id, number] : values.numbers) formula.outputs[number].factor = id;
  for (const auto& [id, number] : priors.numbers) formula.outputs[number].prior = id;

  Pass pass{make_plan(std::move(formula), RowValues::recomputed),
            static_cast<int>(values.things.size()), std::move(sums.things), std::move(totals)};
  for (Pass::Total& total : pass.totals) total.prior = pass.plan.prior_of(total.prior);
  return pass;
}

}  // namespace prodstream::detail::likelihood
