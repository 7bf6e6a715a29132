#pragma once

// Adding to a graph with ordinary arithmetic on Real. A user's formula and the passes both do.

#include <map>
#include <unordered_map>

#include "common/number/float_environment.hpp"
#include "models/formula/graph/graph.hpp"
#include "prodstream/formula/real.hpp"

namespace prodstream::detail::formula {

using symbolic::Condition;
using symbolic::Real;

/// The most operations, constants and inputs that a user's formula may have.
constexpr int most_recorded_nodes = 20'000;

/// While it lives, this thread's operations on Real go to `graph`.
class Recording {
 public:
  explicit Recording(Graph& graph, int most_nodes = INT32_MAX);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  static Recording& current();

  [[nodiscard]] Graph& graph() const { return graph_; }
  /// It simplifies only where that changes no bit, and for small whole powers.
  Real add(Operation operation, std::span<const Real> operands, double number = 0);
  Real integral(const std::function<Real(Real)>& function, std::vector<Real> ends);

 private:
  FloatEnvironment environment_;
  Graph& graph_;
  int most_nodes_;
  int open_integrals_ = 0;
  Recording* outer_;
};

// These work on the current recording.

Real leaf(Operation operation, int index);
Real value_of(NodeId id);
NodeId id_of(Real value);
const Node& node_of(Real value);
std::vector<Real> operands_of(Real value);
inline bool is(Operation operation, Real value) { return node_of(value).operation == operation; }

inline bool is_constant(Real value) { return value.node == Real::no_node; }
inline bool is_constant(Real value, double number) {
  return is_constant(value) && value.constant == number;
}
inline bool is_once_a_state(Real value) { return node_of(value).is_once_a_state(); }

/// A pass from expression to expression. It rebuilds each node from its rewritten operands, and
/// then lets the rule put something in its place.
class Rewriter {
 public:
  explicit Rewriter(std::function<Real(Real)> rule) : rule_(std::move(rule)) {}
  Real operator()(Real root);

 private:
  std::function<Real(Real)> rule_;
  std::unordered_map<NodeId, Real> done_;
};

// The plan's own primitives.

/// select(abs(test) < limit, usual, rare), which a GPU's fast path takes to be `usual`. The limit
/// is infinite, or has at most 20 significant bits.
Real usually(Real test, double limit, Real usual, Real rare);
/// The coefficients begin with the constant one.
Real polynomial(Real x, std::initializer_list<double> coefficients);

/// x, but with no derivatives.
inline Real frozen(Real x) { return is_constant(x) ? x : record(Operation::frozen, {x}); }
/// The sign of NaN differs from device to device, so `sign` may be NaN only where `size` is.
inline Real copysign(Real size, Real sign) { return record(Operation::copysign, {size, sign}); }
/// offset + scale * (x - centre)^2.
inline Real parabola(Real x, Real centre, Real scale, Real offset) {
  return record(Operation::parabola, {x, centre, scale, offset});
}
/// max(a, b), with either of two zeros.
inline Real larger(Real a, Real b) { return record(Operation::larger, {a, b}); }
/// e^-|a - b|, but at least e^-700, which NaN gives too.
inline Real decay(Real a, Real b) { return record(Operation::decay, {a, b}); }
inline Real one_plus_decay(Real a, Real b) { return record(Operation::one_plus_decay, {a, b}); }
/// e^(x + tail), for a tail near x's last place.
inline Real exp_with_tail(Real x, Real tail) { return record(Operation::exp_with_tail, {x, tail}); }
/// What log(x) lacks of the true logarithm, to about 2^-63 of that, for a positive, finite x.
inline Real log_tail(Real x) { return record(Operation::log_tail, {x, log(x)}); }

}  // namespace prodstream::detail::formula
