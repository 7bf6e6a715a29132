#pragma once

// Where a parameter stands in a kink, as in abs(x - centre), the exact Hessian misses the kinks'
// share of the curvature.

#include "models/likelihood/fit/trust_region.hpp"

namespace prodstream::detail::likelihood {

/// A best point's curvature as the gradient shows it over about one standard error.
struct SecantHessian {
  Matrix hessian;
  Indexes kinked;  ///< The parameters for which that differs much from the exact one.
};

SecantHessian secant_hessian(const Search& search, const Iterate& best);

/// Goes on from where maximise() has stalled. The best point has the secant Hessian.
Iterate maximise_over_kinks(const Search& search, Iterate best, SecantHessian secant);

}  // namespace prodstream::detail::likelihood
