#pragma once

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// a + b, with no operation for a constant 0.
Real plus(Real a, Real b);

/// exponent + offset in few operations a row. A state's factors of each term are multiplied
/// together beforehand, and its divisors inverted. Sums are never multiplied out or reordered. The
/// result is NaN for a state whose factors come near the ends of the range.
Real shortened_exponent(Real exponent, Real offset);

/// The same for a square times a state's factors, as in (x / scale)^2 / degrees, if `value` is one.
/// The result is also NaN unless those factors are positive, so that nothing that follows cancels.
std::optional<Real> shortened_square(Real value);

}  // namespace prodstream::detail::formula
