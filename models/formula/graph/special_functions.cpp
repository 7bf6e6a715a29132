#include <cmath>
#include <numbers>

#include "models/formula/graph/functions.hpp"

namespace prodstream::detail::formula {
namespace {

using std::numbers::pi;

/// A normal tail beyond `size`, as quotient * e^(exponent + correction).
struct Tail {
  Real quotient;
  Real exponent;
  Real correction;

  [[nodiscard]] Real value() const { return quotient * exp_with_tail(exponent, correction); }
};

/// The quotient is (1 + excess) / (2 size + shift). Its roundings go into the correction.
Tail tail_of(Real size, double steepness, double shift, Real excess) {
  const auto [exponent, exponent_lost] = exact_product(-steepness * size, size);
  const auto [divisor, divisor_lost] = exact_sum(2 * size, shift);
  const Real quotient = (1 + excess) / divisor;
  const Real rest = fma(-quotient, divisor_lost, fma(-quotient, divisor, 1) + excess);
  return {quotient, exponent, exponent_lost + fma(-rest, excess, rest)};
}

/// erfc(size).
Tail erfc_tail(Real size) {
  const Real u = size / (size + 3.75);
  return tail_of(
      size, 1, 1,
      u * polynomial(fma(2, u, -1),
                     {0x1.e66d05aeaee14p-2,   -0x1.82d1be1953bdbp-1,  0x1.867da34256718p-1,
                      -0x1.323d48ce30dep-1,   0x1.85a5f94f4d5dp-2,    -0x1.9137da13fafc7p-3,
                      0x1.419eb9ba01d01p-4,   -0x1.651adfef20367p-6,  0x1.2dd51dc4eaf3p-9,
                      0x1.3cc9e21336b31p-10,  -0x1.45989ce44dcd6p-11, 0x1.558f2054b6819p-15,
                      0x1.067c46144df11p-14,  -0x1.2ad768cd862b4p-16, -0x1.54ad61302ae9dp-18,
                      0x1.a3d8398dafb22p-19,  0x1.93c241bf16fdcp-22,  -0x1.064e79eae1882p-21,
                      -0x1.fd09c2a998274p-26, 0x1.3f27acf0d7733p-24,  0x1.f1c85836ec542p-29,
                      -0x1.55dc6ad5091b4p-27, -0x1.545be0a4ba30p-31,  0x1.c28a757bd27d9p-31,
                      0x1.28b45452e5d65p-34}));
}

/// ndtr(-size).
Tail ndtr_tail(Real size) {
  const Real u = size / (size + 5);
  return tail_of(
      size, 0.5, 2,
      u * polynomial(fma(2, u, -1),
                     {-0x1.3b432786a6314p-3,  -0x1.b2bbe58497316p-3,  0x1.5877a5db73e84p-2,
                      -0x1.2f7f6bd5694e1p-2,  0x1.86b7d7a6f8301p-3,   -0x1.7b6c33a2ad3d1p-4,
                      0x1.05bdbc42502bap-5,   -0x1.8039d3da12fbcp-8,  -0x1.b92bdd2bd3833p-11,
                      0x1.c982f6abc5becp-11,  -0x1.2c8458f0da24ap-13, -0x1.2a5acff1c5372p-14,
                      0x1.08a810f822e9fp-15,  0x1.3ade2cde06c78p-18,  -0x1.4dd88ceedf272p-18,
                      -0x1.16db64af367ffp-22, 0x1.9f3e2d2fc502cp-21,  0x1.3d0096a0e6c16p-26,
                      -0x1.0e6f458a6528dp-23, -0x1.39c462328fef9p-28, 0x1.625010698f5e5p-26,
                      0x1.48a9ab3900c0ap-30,  -0x1.908fa64e286c7p-29, -0x1.454922723f1c6p-33,
                      0x1.0ec711c7c458bp-32}));
}

/// Both tails are 0 from here on.
Real held_size(Real x) { return min(abs(x), 40); }

Real define_erf(Real x) {
  const Real series =
      polynomial(x * x, {0x1.06eba8214db68p-3, -0x1.812746b0379c1p-2, 0x1.ce2f21a040f66p-4,
                         -0x1.b82ce31203772p-6, 0x1.565bccfa44156p-8, -0x1.c02db0665e53dp-11,
                         0x1.f9a2be4f731a1p-14, -0x1.f4ca838adb73bp-17, 0x1.b981d78881a5dp-20,
                         -0x1.5c131500d3f88p-23, 0x1.d76af6ca49787p-27, -0x1.ac9585a44fe29p-31});
  return select(abs(x) < 1, fma(x, series, x), copysign(1 - erfc_tail(min(abs(x), 6)).value(), x));
}

Real define_erfc(Real x) {
  const Real tail = erfc_tail(min(abs(max(x, -6)), 40)).value();
  return select(x < 0, 2 - tail, tail);
}

Real define_ndtr(Real x) {
  const Real tail = ndtr_tail(held_size(min(x, 9))).value();
  return select(x > 0, 1 - tail, tail);
}

Real define_log_ndtr(Real x) {
  const Tail tail = ndtr_tail(min(abs(x), 1e150));
  const Real left = fma(-0.5 * x, x, log(tail.quotient));
  return select(x > 0, log1p(-select(x < 40, tail.value(), 0)), left);
}

Real define_expit(Real x) {
  const Real odds = exp(-abs(x));
  return select(x < 0, odds, 1) / (1 + odds);
}

/// gammaln(x) for an x that is not negative, and a logarithm that is finite only for a positive x.
struct PositiveGammaln {
  Real value;
  Real logarithm;
};

PositiveGammaln positive_gammaln(Real x) {
  constexpr double asymptotic = 4;  // Smaller arguments are taken to the range from 1 to 2.
  const Real fraction = x - floor(x);
  const Real series = polynomial(
      fraction - 0.5, {0x1.eeb95b094c191p-2,   -0x1.2aed059bd608ap-3,  0x1.01af62a292e9ep-4,
                       -0x1.007aa83cee7e5p-5,  0x1.13342351dde0fp-6,   -0x1.34dbda13c8fap-7,
                       0x1.64f066cdbffap-8,    -0x1.a50352d82388ep-9,  0x1.f81485f78bbdp-10,
                       -0x1.313e688773355p-10, 0x1.7510a4178474dp-11,  -0x1.cb4cc1c288e9ep-12,
                       0x1.1c0dd4afb9573p-12,  -0x1.61af5dcde0802p-13, 0x1.c3ca9686347cfp-14,
                       -0x1.1bbedb9aeb43dp-14, 0x1.25823abba02b4p-15,  -0x1.72274bc432ce1p-16,
                       0x1.db79b9599b3a6p-16,  -0x1.2eb5136d557dbp-16});
  const Real product = select(x < 1, x, select(x < 2, 1, select(x < 3, x - 1, (x - 1) * (x - 2))));
  const Real logarithm = log(select(x < asymptotic, product, x));
  const Real small = fma(fraction * (fraction - 1), series, select(x < 1, -logarithm, logarithm));

  const Real inverse = 1 / x;
  const Real stirling = polynomial(
      inverse * inverse, {0x1.5555555555554p-4, -0x1.6c16c16bf4e1bp-9, 0x1.a01a00bb36929p-11,
                          -0x1.3812ea7eb958p-11, 0x1.b91f53740ffa9p-11, -0x1.f1c79e262d9c7p-10,
                          0x1.7eea6cb5cf2c5p-8, -0x1.2f97cab902121p-6, 0x1.2e0485e82bd2bp-5});
  constexpr double log_root_two_pi_less_a_half = 0x1.acfe390c97d69p-2;
  const Real large =
      fma(x - 0.5, logarithm - 1, fma(inverse, stirling, log_root_two_pi_less_a_half));
  return {select(x < asymptotic, small, large), logarithm};
}

/// pi times how far x lies from the nearest whole number, with a sign.
Real angle_of_fraction(Real x) { return pi * select(abs(x) < 0x1p52, x - floor(x + 0.5), 0); }

Real define_gammaln(Real x) {
  const Real size = 0 - x;
  const Real reflected =
      log(pi / abs(sin(angle_of_fraction(x)) * size)) - positive_gammaln(size).value;
  const Real rare = select(x == floor(x), HUGE_VAL, select(size < 0x1p-60, -log(size), reflected));
  const auto [value, logarithm] = positive_gammaln(x);
  return usually(logarithm, HUGE_VAL, value, rare);
}

/// For an x that is not negative.
Real positive_digamma(Real x) {
  constexpr int asymptotic = 8;  // Smaller arguments are taken to the range from 1 to 2.
  const Real fraction = x - floor(x);
  const Real from_zero = (fraction - 0x1.d8b618d5af8fep-2) + 0x1.1e563779a1f5bp-56;
  Real steps = select(x < 1, -1 / x, 0);
  for (int step = 1; step < asymptotic - 1; ++step)
    steps += select(x >= step + 1, 1 / (x - step), 0);
  const Real small =
      fma(from_zero,
          polynomial(fraction - 0.5,
                     {0x1.e6f0cbb873617p-1,   -0x1.b1cb63005ee97p-2,  0x1.eca189b8e6da1p-3,
                      -0x1.2feeeb98a7cd8p-3,  0x1.8512e5905d18p-4,    -0x1.fb442029cdbf4p-5,
                      0x1.4de9aa05d3418p-5,   -0x1.b9f8b1367959dp-6,  0x1.256475e5ac975p-6,
                      -0x1.86355f6f68797p-7,  0x1.03c00801ba958p-7,   -0x1.5a071c746535bp-8,
                      0x1.cd3e42d157015p-9,   -0x1.33661f9073563p-9,  0x1.980fc9c9f0be8p-10,
                      -0x1.1002aaf6255f5p-10, 0x1.7b3b41b0b38cdp-11,  -0x1.f99f529bd0771p-12,
                      0x1.dc8ae08af0fc4p-13,  -0x1.3db05b36d9a48p-13, 0x1.104c9d0897b58p-12,
                      -0x1.6b107f71aa124p-13}),
          steps);

  const Real inverse = 1 / x;
  const Real series = polynomial(
      inverse * inverse, {0x1.5555555555534p-4, -0x1.1111110fe066dp-7, 0x1.04103a08e759dp-8,
                          -0x1.1109888ec96aep-8, 0x1.ecc55e0bfae8p-8, -0x1.222dfdb0a8462p-6});
  return select(x < asymptotic, small, log(x) - inverse * fma(inverse, series, 0.5));
}

Real define_digamma(Real x) {
  const Real angle = angle_of_fraction(x);
  const Real reflected = positive_digamma(1 - x) - pi * cos(angle) / sin(angle);
  const Real rare = select(abs(x) < 0x1p-60, -1 / x, select(x == floor(x), NAN, reflected));
  return usually((!(x > 0)).truth, 1, positive_digamma(x), rare);
}

}  // namespace

std::optional<Real> define_special(Operation operation, Real a, Real b) {
  switch (operation) {
    case Operation::erf:
      return define_erf(a);
    case Operation::erfc:
      return define_erfc(a);
    case Operation::ndtr:
      return define_ndtr(a);
    case Operation::log_ndtr:
      return define_log_ndtr(a);
    case Operation::expit:
      return define_expit(a);
    // NOLINTNEXTLINE(misc-redundant-expression): it leaves NaN out.
    case Operation::xlogy:
      return select(a == 0 && b == b, 0, a * log(b));
    case Operation::gammaln:
      return define_gammaln(a);
    case Operation::digamma:
      return define_digamma(a);
    default:
      return std::nullopt;
  }
}

}  // namespace prodstream::detail::formula
