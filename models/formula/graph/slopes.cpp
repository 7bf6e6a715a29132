#include "models/formula/graph/slopes.hpp"

#include <cmath>
#include <numbers>

#include "common/fail.hpp"

namespace prodstream::detail::formula {
namespace {

using Is = Operation;
using std::numbers::inv_sqrtpi;
using std::numbers::pi;
constexpr double peak_of_normal = inv_sqrtpi / std::numbers::sqrt2;

Real positive_trigamma(Real x) {
  constexpr int asymptotic = 10;
  const Real inverse = 1 / (x + asymptotic);
  Real series = 0;
  for (const double bernoulli :
       {7. / 6, -691. / 2730, 5. / 66, -1. / 30, 1. / 42, -1. / 30, 1. / 6}) {
    series = (series + bernoulli) * square(inverse);
  }
  Real sum = inverse * (1 + 0.5 * inverse + series);
  for (int step = asymptotic - 1; step >= 0; --step) sum += square(1 / (x + step));
  return sum;
}

Real trigamma(Real x) {
  return select(x > 0, positive_trigamma(x),
                square(pi / sin(pi * (x - floor(x)))) - positive_trigamma(1 - x));
}

/// The normal density over its integral up to x. Far to the left it is Laplace's continued
/// fraction.
Real inverse_mills_ratio(Real x, Real log_of_integral) {
  Real fraction = -x;
  for (int depth = 18; depth > 0; --depth) fraction = depth / fraction - x;
  return select(x < -8, fraction, peak_of_normal * exp(-0.5 * x * x - log_of_integral));
}

Real slope_of_pow(Real power, Real base, Real exponent, int operand) {
  if (operand == 1) return select(base == 0, 0, power * log(base));
  const Real at_zero = select(exponent == 0, 0, exponent * pow(base, exponent - 1));
  return select(base == 0, at_zero, exponent * power / base);
}

/// x, if the value is -x.
std::optional<Real> without_minus(Real value) {
  if (node_of(value).operation != Operation::negate) return std::nullopt;
  return operands_of(value)[0];
}

bool is_row_product(Real value) { return is(Is::multiply, value) && !is_once_a_state(value); }

Real negated(Real value) {
  if (const std::optional<Real> plain = without_minus(value)) return *plain;
  const std::vector<Real> all = operands_of(value);
  for (int shared = 0; is_row_product(value) && shared < 2; ++shared) {
    if (is_once_a_state(all[shared])) return all[1 - shared] * negated(all[shared]);
  }
  return -value;
}

/// a + b. It takes in a product or a minus sign, which then needs no operation of its own.
Real fused_sum(Real a, Real b) {
  if (is_constant(a, 0)) return b;
  for (const auto& [own, other] : {std::pair(b, a), std::pair(a, b)}) {
    if (is_row_product(own)) return fma(operands_of(own)[0], operands_of(own)[1], other);
    if (const std::optional<Real> plain = without_minus(own)) return other - *plain;
  }
  return a + b;
}

/// Moves a minus sign to where it costs no operation for each row.
void move_minus(Real& from, Real& to) {
  const std::optional<Real> plain = without_minus(from);
  if (!plain || is_once_a_state(from) || !(is_once_a_state(to) || without_minus(to))) return;
  from = *plain;
  to = negated(to);
}

}  // namespace

Real chained(Real a, Real b) { return plus_chained(0, a, b); }

Real plus_chained(Real sum, Real a, Real b) {
  if (is_constant(a, 0) || is_constant(b, 0)) return sum;
  move_minus(a, b);
  move_minus(b, a);
  if (is_constant(b, 1) || is_constant(b, -1)) std::swap(a, b);
  if (is_constant(a, -1)) return is_constant(sum, 0) ? negated(b) : sum - b;
  if (is_constant(sum, 0) || is_constant(a, 1) || (is_once_a_state(a) && is_once_a_state(b)))
    return fused_sum(sum, a * b);
  return fma(a, b, sum);
}

std::optional<Pick> pick_of(Real value) {
  const Node& node = node_of(value);
  const auto operand = [&](int index) { return value_of(node.operands[index]); };
  switch (node.operation) {
    case Operation::select:
      return Pick{{operand(0)}, operand(1), operand(2)};
    case Operation::min:
      return Pick{operand(1) < operand(0), operand(1), operand(0)};
    case Operation::max:
    case Operation::larger:
      return Pick{operand(0) < operand(1), operand(1), operand(0)};
    default:
      return std::nullopt;
  }
}

Real slope_of(Real value, int operand) {
  const std::vector<Real> all = operands_of(value);
  const Real x = all[operand];
  const Real other = all.size() > 1 && operand == 0 ? all[1] : all[0];
  switch (node_of(value).operation) {
    case Is::floor:
    case Is::sign:
    case Is::less:
    case Is::less_equal:
    case Is::equal:
    case Is::not_equal:
    case Is::both:
    case Is::either:
    case Is::frozen:
      return 0;
    case Is::add:
      return 1;
    case Is::capped:
      return operand == 0 ? 1 : 0;
    case Is::subtract:
      return operand == 0 ? 1 : -1;
    case Is::negate:
      return -1;
    case Is::multiply:
      return other;
    case Is::fma:
      return operand == 2 ? 1 : other;
    case Is::divide:
      return operand == 0 ? 1 / other : value * -(1 / x);
    case Is::abs:
      return copysign(1, x);
    case Is::copysign:
      return operand == 0 ? copysign(1, x) * copysign(1, other) : 0;
    case Is::sqrt:
      return 0.5 / value;
    case Is::exp:
      return value;
    case Is::exp2:
      return value * std::numbers::ln2;
    case Is::expm1:
      return exp(x);
    case Is::log:
      return 1 / x;
    case Is::log1p:
      return 1 / (1 + x);
    case Is::log2:
      return std::numbers::log2e / x;
    case Is::log10:
      return std::numbers::log10e / x;
    case Is::pow:
      return slope_of_pow(value, all[0], all[1], operand);
    case Is::logaddexp:
      return expit(plus_chained(x, -1, other));
    case Is::sin:
      return cos(x);
    case Is::cos:
      return -sin(x);
    case Is::tan:
      return 1 + square(value);
    case Is::arctan:
      return 1 / (1 + square(x));
    case Is::arctan2:
      return (operand == 0 ? other : -other) / hypot(all[0], all[1]) / hypot(all[0], all[1]);
    case Is::sinh:
      return cosh(x);
    case Is::cosh:
      return sinh(x);
    case Is::tanh:
      return 4 * expit(2 * x) * expit(-(2 * x));
    case Is::hypot:
      return x / value;
    case Is::remainder:
      return operand == 0 ? 1 : -floor((other - value) / x + 0.5);
    case Is::erf:
      return 2 * inv_sqrtpi * exp(-square(x));
    case Is::erfc:
      return -2 * inv_sqrtpi * exp(-square(x));
    case Is::ndtr:
      return peak_of_normal * exp(-0.5 * x * x);
    case Is::log_ndtr:
      return inverse_mills_ratio(x, value);
    case Is::expit:
      return value * expit(-x);
    case Is::xlogy:
      return operand == 0 ? log(other) : select(other == 0 && x == 0, 0, other / x);
    case Is::gammaln:
      return digamma(x);
    case Is::digamma:
      return trigamma(x);
    case Is::decay:
    case Is::one_plus_decay:
      return select(all[0] < all[1], 1, -1) * (operand == 0 ? 1 : -1) * decay(all[0], all[1]);
    default:
      fail("'{}' has no derivative", traits_of(node_of(value).operation).name);
  }
}

}  // namespace prodstream::detail::formula
