#pragma once

// Payne and Hanek's reduction of an angle, for the CPU and the GPU.

#include "common/number/scalar.hpp"

namespace prodstream::detail::formula {

/// An angle of at most pi / 2 that has the sine of x + quarters * pi / 2, for a size from 2^48 up.
/// It gives NaN for any other.
PRODSTREAM_ANYWHERE double reduce_large_angle(double x, double quarters) {
  // 1 / pi, after two words of zeros.
  static constexpr std::uint64_t digits[] = {0,
                                             0,
                                             0x517cc1b727220a94,
                                             0xfe13abe8fa9a6ee0,
                                             0x6db14acc9e21c820,
                                             0xff28b1d5ef5de2b0,
                                             0xdb92371d2126e970,
                                             0x0324977504e8c90e,
                                             0x7f0ef58e5894d39f,
                                             0x74411afa975da242,
                                             0x74ce38135a2fbf20,
                                             0x9cc8eb1cc1a99cfa,
                                             0x4e422fc5defc941d,
                                             0x8ffc4bffef02cc07,
                                             0xf79788c5ad05368f,
                                             0xb69b3f6793e584db,
                                             0xa7a31fb34f2ff516,
                                             0xba93dd63f5f2f8bd,
                                             0x9e839cfbc5294975,
                                             0x35fdafd88fc6ae84,
                                             0x2b0198237e3db5d5};
  __extension__ using Wide = unsigned __int128;
  if (!(std::fabs(x) >= 0x1p48 && scalar::is_finite(x))) return __builtin_nan("");

  // abs(x) = mantissa * 2^exponent. Earlier digits than these would add only whole turns.
  const std::uint64_t mantissa = (scalar::as_bits(x) << 12 >> 12) | std::uint64_t{1} << 52;
  const int exponent = static_cast<int>(scalar::as_bits(x) >> 52 & 0x7ff) - 1075;
  const int first_digit = exponent + 127;
  const auto term = [&](int word) {
    const std::uint64_t* const pair = digits + first_digit / 64 + word;
    const Wide both = Wide{pair[0]} << 64 | pair[1];
    return Wide{static_cast<std::uint64_t>(both << first_digit % 64 >> 64)} * mantissa;
  };
  // In units of 2^-127 half turns.
  Wide phase = (term(0) << 64) + term(1) + (term(2) >> 64);
  if (x < 0) phase = -phase;
  if (quarters != 0) phase += Wide{1} << 126;

  const bool negative = phase >> 127 != 0;
  const Wide doubled = phase << 1;
  const Wide size = doubled >> 127 != 0 ? -doubled : doubled;
  const auto word = [&](int shift) {
    return static_cast<double>(static_cast<std::uint64_t>(size >> shift) << 21 >> 21);
  };
  const scalar::Accumulator sum = scalar::two_sum(word(86) * 0x1p-42, word(43) * 0x1p-85);
  const double rest = sum.lo + word(0) * 0x1p-128;
  constexpr double pi = 0x1.921fb54442d18p+1;
  const double angle = std::fma(sum.hi, pi, std::fma(rest, pi, sum.hi * 0x1.1a62633145c07p-53));
  return negative ? -angle : angle;
}

}  // namespace prodstream::detail::formula
