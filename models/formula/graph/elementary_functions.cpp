#include <cmath>
#include <numbers>

#include "models/formula/graph/functions.hpp"

namespace prodstream::detail::formula {
namespace {

using std::numbers::pi;
constexpr double pi_tail = 0x1.1a62633145c07p-53;

Condition has_sign_bit(Real x) { return copysign(1, x) < 0; }

/// For a positive, finite x and a finite y.
Real ordinary_pow(Real x, Real y) {
  const auto [head, lost] = exact_product(y, log(x));
  return exp_with_tail(head, fma(y, log_tail(x), lost));
}

Real define_pow(Real x, Real y) {
  const Real size_of_x = abs(x);
  const Real estimate = y * log(size_of_x);
  Real size = select(abs(estimate) < 1000, ordinary_pow(size_of_x, y), exp(estimate));
  // The special cases of C's pow.
  const Condition whole = floor(y) == y;
  size = select(y == 0 || x == 1 || (x == -1 && whole), 1, size);
  size = select(whole && floor(y * 0.5) != y * 0.5, copysign(size, x), size);
  const Real any_pow = select(x < 0 && x > -HUGE_VAL && !whole, NAN, size);
  return usually(y * log(x), 704, ordinary_pow(x, y), any_pow);
}

Real define_expm1(Real x) {
  const Real series = polynomial(
      x, {0x1.000000000000p-1, 0x1.5555555555555p-3, 0x1.5555555555502p-5, 0x1.11111111110fdp-7,
          0x1.6c16c16c212cp-10, 0x1.a01a01a01ee7p-13, 0x1.a01a01907b7eep-16, 0x1.71de3a4e14f4p-19,
          0x1.27e5069de9344p-22, 0x1.ae6460fae3728p-26, 0x1.1ee5640e638a2p-29,
          0x1.611cb330c1fe8p-33, 0x1.99848a67700e4p-37, 0x1.b41232cf9950fp-41});
  return select(abs(x) < 1, copysign(fma(x * x, series, x), x), exp(x) - 1);
}

/// log(x) * (head + tail), which is exact for a power of the base.
Real scaled_log(Real x, double head, double tail) {
  return usually(log(x), HUGE_VAL, fma(log(x), head, fma(log(x), tail, log_tail(x) * head)),
                 log(x));
}

DoubleDouble operator+(const DoubleDouble& a, const DoubleDouble& b) {
  const auto [sum, lost] = exact_sum(a.head, b.head);
  return exact_sum(sum, lost + (a.tail + b.tail));
}

DoubleDouble operator*(const DoubleDouble& a, const DoubleDouble& b) {
  const auto [product, lost] = exact_product(a.head, b.head);
  return {product, fma(a.head, b.tail, fma(a.tail, b.head, lost))};
}

/// e^x - 1 to about 2^-100 of itself, for a size up to 2.
DoubleDouble precise_expm1(const DoubleDouble& x) {
  constexpr int doublings = 6;
  constexpr int terms = 14;
  const DoubleDouble small{x.head / (1 << doublings), x.tail / (1 << doublings)};
  // Taylor's series times terms!, whose coefficients are all doubles.
  double coefficient = 1;
  DoubleDouble sum = small;
  for (int order = terms; order > 1; --order) {
    coefficient *= order;
    sum = (sum + DoubleDouble{coefficient, 0}) * small;
  }
  const double inverse = 1 / coefficient;
  sum = sum * DoubleDouble{inverse, std::fma(-inverse, coefficient, 1) * inverse};
  for (int done = 0; done < doublings; ++done) sum = sum * (sum + DoubleDouble{2, 0});
  return sum;
}

Real define_logaddexp(Real a, Real b) {
  const Real high = max(a, b);
  const Real low = min(a, b);
  const auto [drop, lost] = exact_sum(low, -high);
  const Real excess = log1p(exp_with_tail(drop, select(drop > -1000, lost, 0)));
  // Where that sum cancels, (e^high - 1) + e^low is made in two doubles.
  const Real binade = nearest(max(low, -1000) * std::numbers::log2e);
  const DoubleDouble rest = DoubleDouble{fma(binade, -0x1.62e42fefa39efp-1, low), 0} +
                            exact_product(binade, -0x1.abc9e3b39803fp-56);
  const DoubleDouble root = precise_expm1(rest) + DoubleDouble{1, 0};
  const DoubleDouble sum =
      precise_expm1({high, 0}) + DoubleDouble{root.head * exp2(binade), root.tail * exp2(binade)};
  const Real apart = select(high < 0 && high > -2.5 * excess, log1p(sum.head), high + excess);
  return select(a == b && abs(a) == HUGE_VAL, a, apart);
}

/// sin(x + quarters * pi / 2), for 0 or 1 quarters.
Real turned_sin(Real x, double quarters) {
  const Real near = record(quarters == 0 ? Operation::near_sin : Operation::near_cos, {x});
  const Real reduced = record(Operation::reduce_angle, {x, quarters});
  return usually(x, 0x1p48, near, record(Operation::near_sin, {reduced}));
}

/// The angle of a slope from 0 to 1.
Real flat_angle(Real slope) {
  const Condition steep = slope > 0.5;
  const Real t = select(steep, (slope - 1) / (slope + 1), slope);
  const Real series =
      polynomial(t * t, {-0x1.5555555555555p-2, 0x1.99999999998e1p-3, -0x1.2492492488296p-3,
                         0x1.c71c71c01b24cp-4, -0x1.745d16026efd7p-4, 0x1.3b138e6372dcap-4,
                         -0x1.110ea50256abfp-4, 0x1.e1a7b2562efc5p-5, -0x1.ad44da04adea3p-5,
                         0x1.7b20b751c966ap-5, -0x1.37d750492dd9bp-5, 0x1.99b4e0c058248p-6,
                         -0x1.2dfbaab9786efp-7});
  const Real angle = t + fma(t * t * t, series, select(steep, pi_tail / 4, 0));
  return angle + select(steep, pi / 4, 0);
}

/// The angle of the point (x, y), neither of which is negative.
Real first_quadrant_angle(Real y, Real x) {
  const Condition upright = y > x;
  const Real slope = select(upright, x, y) / select(upright, y, x);
  const Real angle = flat_angle(select(x == y, select(x == 0, 0, 1), slope));
  return select(upright, pi / 2 - (angle - pi_tail / 2), angle);
}

Real define_arctan2(Real y, Real x) {
  const Real angle = first_quadrant_angle(abs(y), abs(x));
  return copysign(select(has_sign_bit(x), pi - (angle - pi_tail), angle), y);
}

/// (e^size + sign * e^-size) / 2.
Real hyperbolic(Real size, double sign) {
  constexpr double half_of_exp_16 = 0x1.0f2ebd0a8002p+22;
  return usually(size, 704, 0.5 * (exp(size) + sign / exp(size)), exp(size - 16) * half_of_exp_16);
}

Real define_sinh(Real x) {
  const Real series =
      polynomial(x * x, {0x1.5555555555555p-3, 0x1.11111111110fdp-7, 0x1.a01a01a01ee7p-13,
                         0x1.71de3a4e14f4p-19, 0x1.ae6460fae3728p-26, 0x1.611cb330c1fe8p-33,
                         0x1.b41232cf9950fp-41});
  return select(abs(x) < 1, fma(x * x * x, series, x), copysign(hyperbolic(abs(x), -1), x));
}

Real define_tanh(Real x) {
  const Real grown = expm1(2 * min(abs(x), 20));
  return copysign(grown / (grown + 2), x);
}

Real define_hypot(Real a, Real b) {
  const Real size = abs(a) + abs(b);
  const Real scale = select(size > 0x1p500, 0x1p-600, select(size < 0x1p-500, 0x1p600, 1));
  const Real unscale = select(size > 0x1p500, 0x1p600, select(size < 0x1p-500, 0x1p-600, 1));
  const Real length = sqrt(fma(a * scale, a * scale, square(b * scale))) * unscale;
  return usually(size, HUGE_VAL, length,
                 select(abs(a) == HUGE_VAL || abs(b) == HUGE_VAL, HUGE_VAL, length));
}

/// As in Python, it has the sign of b.
Real define_remainder(Real a, Real b) {
  const auto overshoots = [&](Real rest) { return rest * copysign(1, b) < 0; };
  const Real count = floor(a / b);  // The quotient's rounding may make it one too large.
  const Real rest = fma(-count, b, a);
  const Real near = select(overshoots(rest), fma(1 - count, b, a), rest);
  const Real exact = record(Operation::fmod, {a, b});
  const Real far = select(overshoots(exact), exact + b, exact);
  return copysign(usually(fma(b, 0, count), 0x1p50, near, far), b);
}

}  // namespace

std::optional<Real> define_elementary(Operation operation, Real a, Real b) {
  switch (operation) {
    case Operation::pow:
      return define_pow(a, b);
    case Operation::expm1:
      return define_expm1(a);
    case Operation::log2:
      return scaled_log(a, 0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56);
    case Operation::log10:
      return scaled_log(a, 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);
    case Operation::logaddexp:
      return define_logaddexp(a, b);
    case Operation::sin:
      return turned_sin(a, 0);
    case Operation::cos:
      return turned_sin(a, 1);
    case Operation::tan:
      return sin(a) / cos(a);
    case Operation::arctan:
      return copysign(first_quadrant_angle(abs(a), 1), a);
    case Operation::arctan2:
      return define_arctan2(a, b);
    case Operation::sinh:
      return define_sinh(a);
    case Operation::cosh:
      return hyperbolic(abs(a), 1);
    case Operation::tanh:
      return define_tanh(a);
    case Operation::hypot:
      return define_hypot(a, b);
    case Operation::remainder:
      return define_remainder(a, b);
    case Operation::frozen:
      return a;
    case Operation::capped:
      return usually(a, b.constant, a, min(a, b));
    case Operation::sign:
      return select(a > 0, 1, select(a < 0, -1, abs(a)));
    default:
      return std::nullopt;
  }
}

}  // namespace prodstream::detail::formula
