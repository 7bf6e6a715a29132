#pragma once

// The functions that are built from primitives, and so are the same on every device.
// docs/formulas.md states their errors. The polynomials interpolate at Chebyshev's points.

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// A function of `a`, or of `a` and `b`, in terms of simpler operations. Each gives nothing for an
/// operation that is not its own.
std::optional<Real> define_elementary(Operation operation, Real a, Real b);
std::optional<Real> define_special(Operation operation, Real a, Real b);

/// The nearest whole number, for a size below 2^51.
inline Real nearest(Real x) { return (x + 0x1.8p52) - 0x1.8p52; }

/// A number in two doubles.
struct DoubleDouble {
  Real head;
  Real tail;
};

inline DoubleDouble exact_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

inline DoubleDouble exact_product(Real a, Real b) { return {a * b, fma(a, b, -(a * b))}; }

}  // namespace prodstream::detail::formula
