#include "models/formula/graph/recording.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/fail.hpp"

namespace prodstream::detail::formula {
namespace {

thread_local Recording* current_recording = nullptr;

std::optional<Real> folded(Operation operation, double a, double b) {
  switch (operation) {
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::multiply:
      return a * b;
    case Operation::divide:
      return a / b;
    case Operation::negate:
      return -a;
    case Operation::abs:
      return std::fabs(a);
    case Operation::sqrt:
      return std::sqrt(a);
    case Operation::less:
      return a < b;
    case Operation::less_equal:
      return a <= b;
    case Operation::equal:
      return a == b;
    case Operation::not_equal:
      return a != b;
    default:
      return std::nullopt;
  }
}

/// These stay within pow's own error.
std::optional<Real> small_power(Real x, double exponent) {
  if (exponent == -1) return 1 / x;
  if (exponent == 0) return 1;
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  if (exponent == 4) return square(x * x);
  if (exponent == 0.5) return select(x == -HUGE_VAL, HUGE_VAL, abs(sqrt(x)));
  return std::nullopt;
}

bool has_exact_reciprocal(double x) {
  int exponent = 0;
  return std::fabs(std::frexp(x, &exponent)) == 0.5 && std::abs(exponent) < 1000;
}

std::optional<Real> simplified(Operation operation, std::span<const Real> operands) {
  if (operands.empty()) return std::nullopt;
  const Real a = operands.front();
  const Real b = operands[std::min<std::size_t>(1, operands.size() - 1)];
  if (is_constant(a) && is_constant(b)) {
    if (const auto value = folded(operation, a.constant, b.constant)) return value;
  }
  switch (operation) {
    case Operation::multiply:
      if (is_constant(a, 1)) return b;
      if (is_constant(b, 1)) return a;
      break;
    case Operation::divide:
      if (is_constant(b) && has_exact_reciprocal(b.constant)) return a * (1 / b.constant);
      break;
    case Operation::pow:
      if (is_constant(b)) return small_power(a, b.constant);
      break;
    case Operation::select:
      if (is_constant(a)) return a.constant != 0 ? b : operands[2];
      [[fallthrough]];
    case Operation::usually:
      if (id_of(b) == id_of(operands[2])) return b;
      break;
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace

Recording::Recording(Graph& graph, int most_nodes)
    : graph_(graph), most_nodes_(most_nodes), outer_(std::exchange(current_recording, this)) {}

Recording::~Recording() { current_recording = outer_; }

Recording& Recording::current() {
  if (current_recording == nullptr) fail("a formula's Real was used outside of the formula");
  return *current_recording;
}

Real Recording::add(Operation operation, std::span<const Real> operands, double number) {
  if (const std::optional<Real> simpler = simplified(operation, operands)) return *simpler;
  std::vector<NodeId> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), id_of);
  const NodeId id = graph_.add(operation, std::move(ids), number);
  if (graph_.size() > most_nodes_) {
    fail("a formula may have {} operations; put repeated parts into the data's rows", most_nodes_);
  }
  return value_of(id);
}

Real Recording::integral(const std::function<Real(Real)>& function, std::vector<Real> ends) {
  const int depth = open_integrals_++;
  ends.insert(ends.begin(), function(leaf(Operation::variable, depth)));
  --open_integrals_;
  return add(Operation::integral, ends, depth);
}

Real leaf(Operation operation, int index) { return Recording::current().add(operation, {}, index); }

Real value_of(NodeId id) {
  const Node& node = Recording::current().graph()[id];
  if (node.operation == Operation::constant) return node.number;
  Real value;
  value.node = id;
  return value;
}

NodeId id_of(Real value) {
  Graph& graph = Recording::current().graph();
  if (value.node >= graph.size()) fail("a Real of another formula was used in this one");
  return is_constant(value) ? graph.add(Operation::constant, {}, value.constant) : value.node;
}

const Node& node_of(Real value) { return Recording::current().graph()[id_of(value)]; }

std::vector<Real> operands_of(Real value) {
  const Node& node = node_of(value);
  std::vector<Real> operands(node.operands.size());
  std::ranges::transform(node.operands, operands.begin(), value_of);
  return operands;
}

Real Rewriter::operator()(Real root) {
  Recording& recording = Recording::current();
  // Without recursion, since a long sum is a deep graph.
  for (std::vector pending{id_of(root)}; !pending.empty();) {
    const NodeId id = pending.back();
    const Node& node = recording.graph()[id];
    std::vector<Real> operands;
    for (const NodeId operand : node.operands) {
      const auto found = done_.find(operand);
      if (found != done_.end()) operands.push_back(found->second);
      if (found == done_.end()) pending.push_back(operand);
    }
    if (operands.size() < node.operands.size()) continue;
    pending.pop_back();
    if (done_.contains(id)) continue;
    const Real result = rule_(recording.add(node.operation, operands, node.number));
    done_[id] = result;
  }
  return done_.at(id_of(root));
}

Real usually(Real test, double limit, Real usual, Real rare) {
  return record(Operation::usually, {test, usual, rare, limit});
}

Real polynomial(Real x, std::initializer_list<double> coefficients) {
  std::vector<Real> operands{x};
  operands.insert(operands.end(), coefficients.begin(), coefficients.end());
  return Recording::current().add(Operation::polynomial, operands);
}

}  // namespace prodstream::detail::formula

namespace prodstream::symbolic {

using detail::formula::Recording;

Real record(Operation operation, std::initializer_list<Real> operands) {
  return Recording::current().add(operation, operands);
}

Scaled<Real> exp2_sum(Real a, Real b) {
  using namespace detail::formula;
  return {one_plus_decay((a - b) * std::numbers::ln2, 0), larger(a, b)};
}

Real integral(const std::function<Real(Real)>& function, Real low, Real high,
              const std::vector<Real>& points) {
  std::vector<Real> ends{low, high};
  ends.insert(ends.end(), points.begin(), points.end());
  return Recording::current().integral(function, std::move(ends));
}

}  // namespace prodstream::symbolic
