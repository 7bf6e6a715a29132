#pragma once

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// a + b, with no operation for a constant 0.
Real plus(Real a, Real b);

/// exponent + offset in few operations a row. A state's factors of each term are multiplied
/// together beforehand, and its divisors inverted. Sums are never multiplied out or reordered. The
/// result is NaN for a state whose factors come near the ends of the range.
Real shortened_exponent(Real exponent, Real offset);

}  // namespace prodstream::detail::formula
