#pragma once

#include "models/likelihood/climb.hpp"

namespace prodstream::detail::likelihood {

/// What a fit has found, for the parameters in their order.
struct Maximum {
  std::shared_ptr<const Objective> objective;
  Indexes free;
  Summit summit;
  bool converged = false;
  std::string message = {};
  /// 0 for a fixed parameter. NaN for one at a bound, and for all unless the fit has converged.
  Matrix covariance = {};
  /// Each variance over what the Hessian alone gives. Weights make it differ from 1.
  std::vector<double> inflation = {};
};

/// Throws an Error only if the start is impossible.
Maximum fit(std::shared_ptr<const Objective> objective, const Indexes& free, Point start,
            const std::function<void()>& poll);

/// The highest point of a search, with no errors.
Summit profile(const Search& search, Point start);

/// Where a parameter's profile has fallen as far as the level asks, or else its bound.
Bounds interval(const Maximum& maximum, std::size_t parameter, std::optional<double> level,
                const std::function<void()>& poll);

std::string table_of(const Maximum& maximum);

}  // namespace prodstream::detail::likelihood
