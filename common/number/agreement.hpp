#pragma once

// Whether two computations of one state gave the same, for a function that prodstream cannot look
// into. Processors, libraries and batches change last digits, so equal bits cannot be asked for.

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "common/number/float_environment.hpp"
#include "prodstream/result.hpp"

namespace prodstream::detail {

/// The most significant bits that any finite factor has. Floats that became doubles have 24 at
/// most.
inline int significant_bits(std::span<const double> factors) {
  constexpr std::uint64_t leading_bit = std::uint64_t{1} << 52;
  constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
  std::uint64_t used = leading_bit;
  for (const double factor : factors) {
    const auto bits = std::bit_cast<std::uint64_t>(factor);
    used |= (bits & exponent) == exponent ? 0 : bits;
    if (used % 2 == 1) break;
  }
  return 53 - std::countr_zero(used);
}

/// Whether factors with so many bits were floats. Far fewer bits are those of round numbers.
constexpr bool were_floats(int bits) { return bits > 16 && bits <= 24; }

/// The distance that other last digits can make, as on another machine.
constexpr double rounding_tolerance(int bits) { return were_floats(bits) ? 1e-5 : 1e-11; }
/// The distance that other neighbours in a batch can make, as in BLAS or an adaptive solver.
constexpr double batch_tolerance(int bits) { return were_floats(bits) ? 1e-4 : 1e-6; }
/// A greater distance is no solver's error.
constexpr double gross_distance = 0.01;

/// How far apart two results of so many `factors` are. It is 0 for the same, and for two NaNs. It
/// is infinite where only one is NaN, infinite or a product's zero, or where products differ in
/// sign.
///
/// For products it is the difference of the logarithms L, over |L| + factors. For sums it is their
/// difference over |a| + |terms|. Since terms may cancel, `terms` says how large they are known to
/// be.
inline double distance(Op op, std::int64_t factors, const Result& a, const Result& b,
                       const Result& terms = {}) {
  const FloatEnvironment environment;
  if (std::isnan(a.mantissa) || std::isnan(b.mantissa)) {
    return std::isnan(a.mantissa) && std::isnan(b.mantissa) ? 0 : HUGE_VAL;
  }
  if (a == b) return 0;
  if (op == Op::sum) {
    if (std::isinf(a.mantissa) || std::isinf(b.mantissa)) return HUGE_VAL;
    const auto magnitude = [](const Result& x) { return std::signbit(x.mantissa) ? -x : x; };
    return (magnitude(a - b) / (magnitude(a) + magnitude(terms))).to_double();
  }
  if (std::isinf(a.log_abs) || std::isinf(b.log_abs) ||
      std::signbit(a.mantissa) != std::signbit(b.mantissa)) {
    return HUGE_VAL;
  }
  return environment.pin(std::fabs(a.log_abs - b.log_abs) /
                         (std::fabs(a.log_abs) + static_cast<double>(factors)));
}

}  // namespace prodstream::detail
