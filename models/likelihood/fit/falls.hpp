#pragma once

// Whether ln L truly falls away from a best point. Where large terms cancel, as gammaln(k + y) and
// gammaln(k) do for a huge k, rounding alone makes maxima.

#include "models/likelihood/fit/trust_region.hpp"

namespace prodstream::detail::likelihood {

struct Fall {
  double least;   ///< Infinite if the place is impossible.
  double spread;  ///< Between points so close together that mainly rounding sets them apart.
};

/// How far ln L lies below the best point, so many times this step away from it.
Fall fall_at(const Search& search, const Iterate& best, const Point& step, double times);

/// Whether ln L falls along a step of one standard error, or along some part of it, as a parabola
/// roughly would and by far more than its rounding.
bool falls_along(const Search& search, const Iterate& best, const Point& step);

}  // namespace prodstream::detail::likelihood
