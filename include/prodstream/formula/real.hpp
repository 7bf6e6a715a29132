#pragma once

// The numbers that a formula is called with. They compute nothing: each operation on them adds a
// node to the graph that this thread is recording. So no compiler flag can change a result.

#include <functional>
#include <initializer_list>
#include <vector>

#include "prodstream/error.hpp"
#include "prodstream/formula/operation.hpp"

namespace prodstream {

/// The factor mantissa * 2^power. The power may be any number, so this never underflows.
template <class Real>
struct Scaled {
  Real mantissa;
  Real power;
};

template <class Mantissa, class Real>
Scaled(Mantissa, Real) -> Scaled<Real>;

namespace symbolic {

struct Real {
  static constexpr int no_node = -1;

  double constant = 0;  ///< Its value, if it has no node.
  int node = no_node;

  constexpr Real() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it mixes with plain numbers.
  constexpr Real(double value) : constant(value) {}
};

/// A comparison, which may hold in one row and not in the next.
struct Condition {
  Real truth;

  template <class Never = void>
  explicit operator bool() const {
    static_assert(sizeof(Never*) == 0, "a comparison is no bool: write select(condition, yes, no)");
    return false;
  }
};

/// Throws an Error unless a formula is being recorded, or if it has grown too large.
PRODSTREAM_API Real record(Operation operation, std::initializer_list<Real> operands);

inline Real operator+(Real a, Real b) { return record(Operation::add, {a, b}); }
inline Real operator-(Real a, Real b) { return record(Operation::subtract, {a, b}); }
inline Real operator*(Real a, Real b) { return record(Operation::multiply, {a, b}); }
inline Real operator/(Real a, Real b) { return record(Operation::divide, {a, b}); }
inline Real operator+(Real a) { return a; }
inline Real operator-(Real a) { return record(Operation::negate, {a}); }
inline Real& operator+=(Real& a, Real b) { return a = a + b; }
inline Real& operator-=(Real& a, Real b) { return a = a - b; }
inline Real& operator*=(Real& a, Real b) { return a = a * b; }
inline Real& operator/=(Real& a, Real b) { return a = a / b; }

inline Condition operator<(Real a, Real b) { return {record(Operation::less, {a, b})}; }
inline Condition operator<=(Real a, Real b) { return {record(Operation::less_equal, {a, b})}; }
inline Condition operator>(Real a, Real b) { return b < a; }
inline Condition operator>=(Real a, Real b) { return b <= a; }
inline Condition operator==(Real a, Real b) { return {record(Operation::equal, {a, b})}; }
inline Condition operator!=(Real a, Real b) { return {record(Operation::not_equal, {a, b})}; }
inline Condition operator!(Condition a) { return a.truth == 0; }
inline Condition operator&&(Condition a, Condition b) {
  return {record(Operation::both, {a.truth, b.truth})};
}
inline Condition operator||(Condition a, Condition b) {
  return {record(Operation::either, {a.truth, b.truth})};
}

/// A costly side is computed only where some row needs it.
inline Real select(Condition condition, Real yes, Real no) {
  return record(Operation::select, {condition.truth, yes, no});
}

template <class Never = void>
bool any(Condition /*condition*/) {
  static_assert(sizeof(Never*) == 0,
                "any() is gone: write select(condition, yes, no), which skips what no row needs");
  return false;
}

/// a * b + c, with one rounding.
inline Real fma(Real a, Real b, Real c) { return record(Operation::fma, {a, b, c}); }

#define PRODSTREAM_UNARY(name) \
  inline Real name(Real x) { return record(Operation::name, {x}); }
#define PRODSTREAM_BINARY(name) \
  inline Real name(Real a, Real b) { return record(Operation::name, {a, b}); }
PRODSTREAM_UNARY(abs)
PRODSTREAM_UNARY(sqrt)
PRODSTREAM_UNARY(floor)
PRODSTREAM_UNARY(sign)
PRODSTREAM_UNARY(exp)
PRODSTREAM_UNARY(exp2)
PRODSTREAM_UNARY(expm1)
PRODSTREAM_UNARY(log)
PRODSTREAM_UNARY(log1p)
PRODSTREAM_UNARY(log2)
PRODSTREAM_UNARY(log10)
PRODSTREAM_UNARY(sin)
PRODSTREAM_UNARY(cos)
PRODSTREAM_UNARY(tan)
PRODSTREAM_UNARY(arctan)
PRODSTREAM_UNARY(sinh)
PRODSTREAM_UNARY(cosh)
PRODSTREAM_UNARY(tanh)
PRODSTREAM_UNARY(erf)
PRODSTREAM_UNARY(erfc)
PRODSTREAM_UNARY(ndtr)
PRODSTREAM_UNARY(log_ndtr)
PRODSTREAM_UNARY(expit)
PRODSTREAM_UNARY(gammaln)
PRODSTREAM_UNARY(digamma)
PRODSTREAM_BINARY(min)
PRODSTREAM_BINARY(max)
PRODSTREAM_BINARY(pow)
PRODSTREAM_BINARY(logaddexp)
PRODSTREAM_BINARY(arctan2)
PRODSTREAM_BINARY(hypot)
PRODSTREAM_BINARY(remainder)
PRODSTREAM_BINARY(xlogy)
#undef PRODSTREAM_UNARY
#undef PRODSTREAM_BINARY

inline Real square(Real x) { return x * x; }
inline Real clip(Real x, Real low, Real high) { return min(max(x, low), high); }

// The names that C has for these.
inline Real fabs(Real x) { return abs(x); }
inline Real atan(Real x) { return arctan(x); }
inline Real atan2(Real y, Real x) { return arctan2(y, x); }
inline Real lgamma(Real x) { return gammaln(x); }

/// 2^a + 2^b, with one exponential.
PRODSTREAM_API Scaled<Real> exp2_sum(Real a, Real b);

/// The integral of `function` from `low` to `high`, once a state. Neither may read the data.
/// `points` name its steps, and its features that are narrower than a thousandth of the range.
PRODSTREAM_API Real integral(const std::function<Real(Real)>& function, Real low, Real high,
                             const std::vector<Real>& points = {});

}  // namespace symbolic
}  // namespace prodstream
