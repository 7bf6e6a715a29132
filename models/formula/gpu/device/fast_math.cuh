#pragma once

// Primitives for ordinary numbers only, in far fewer instructions. Each gives the bits of its
// namesake in math.cuh, or else sets `out_of_range`.

#include "models/formula/gpu/device/math.cuh"

namespace prodstream::detail::formula::fast {

using math::rough_size;

__forceinline__ double usually(double test, double limit, double usual, bool& out_of_range) {
  out_of_range |= !(rough_size(test) < rough_size(limit));
  return usual;
}

/// For divide(), which a 0 sends out of range.
__forceinline__ double inverse(double b) {
  return fabs(b) > 0x1p-200 && fabs(b) < 0x1p200 ? 1 / b : 0;
}

__forceinline__ double divide(double a, double b, double inverse, bool& out_of_range) {
  const double estimate = a * inverse;
  out_of_range |= !(rough_size(estimate) >= rough_size(0x1p-700));
  return usually(estimate, 0x1p700, math::corrected_quotient(a, -b, inverse, estimate),
                 out_of_range);
}

__forceinline__ double larger(double a, double b, bool& out_of_range) {
  return usually(a - b, 0x1p1000, __double2hiint(a - b) < 0 ? b : a, out_of_range);
}

__forceinline__ double exp(double x, bool& out_of_range) {
  return usually(x, math::ordinary_exponent, math::ordinary_exp(x), out_of_range);
}
__forceinline__ double exp2(double x, bool& out_of_range) {
  return usually(x, math::ordinary_exponent, math::ordinary_exp2(x), out_of_range);
}
__forceinline__ double exp_with_tail(double x, double tail, bool& out_of_range) {
  return usually(x, math::ordinary_exponent, math::ordinary_exp_with_tail(x, tail), out_of_range);
}

__forceinline__ bool is_positive_and_normal(double x) {
  return static_cast<unsigned>(__double2hiint(x)) - (1U << 20) < 2046U << 20;
}

__forceinline__ double log(double x, bool& out_of_range) {
  out_of_range |= !is_positive_and_normal(x);
  return math::ordinary_log(x);
}
__forceinline__ double log1p(double x, bool& out_of_range) {
  out_of_range |= !is_positive_and_normal(1 + x);
  return math::ordinary_log1p(x);
}
/// Its head's own log() has checked the range.
__forceinline__ double log_tail(double x, double head, bool& /*out_of_range*/) {
  return math::ordinary_log_tail(x, head);
}

}  // namespace prodstream::detail::formula::fast
