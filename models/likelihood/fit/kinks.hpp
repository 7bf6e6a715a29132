#pragma once

// Where a parameter stands in a kink, as in abs(x - centre), the exact Hessian misses the kinks'
// share of the curvature.

#include "models/likelihood/fit/climb.hpp"

namespace prodstream::detail::likelihood {

/// A summit's curvature as the gradient shows it over about one standard error.
struct WideCurvature {
  Matrix hessian;
  Indexes kinked;  ///< The parameters for which that differs much from the exact one.
};

WideCurvature measure_widely(const Search& search, const Summit& summit);

/// Goes on from where climb() has stalled. The summit has the wide Hessian.
Summit climb_over_kinks(const Search& search, Summit summit, WideCurvature wide);

}  // namespace prodstream::detail::likelihood
