#pragma once

// The exponents of a product's factors, in SIMD. These need the default FloatEnvironment.

#include <span>

#include "common/number/partials.hpp"
#include "models/formula/math/power_sum.hpp"

namespace prodstream::detail::formula {

/// Adds at most PowerSum::most_split powers.
void add_powers(std::span<const double> powers, PowerSum& sum);

/// Writes the product that each sum stands for.
void write_products(Base base, std::span<const PowerSum> sums, Partials out);

}  // namespace prodstream::detail::formula
