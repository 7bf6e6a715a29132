#pragma once

#include "models/likelihood/fit/convergence.hpp"

namespace prodstream::detail::likelihood {

struct Refit {
  Point start;
  RowChoices sample;
  Point anchor = {};  ///< If given, a doubtful fit is tried again along the profile from there.
};

/// The fits advance together, and each gives what it would alone. One whose start is impossible has
/// no Maximum.
std::vector<std::optional<Maximum>> fit_each(const Objective& objective, const Indexes& free,
                                             std::span<const Refit> refits, const Poll& poll);

/// Throws an Error only if the start is impossible.
Maximum fit(const Objective& objective, const Indexes& free, const Point& start, const Poll& poll);

/// Where a parameter's profile has fallen as far as the level asks, or else its bound.
Bounds interval(const Maximum& maximum, std::size_t parameter, std::optional<double> level,
                const Poll& poll);

std::string table_of(const Maximum& maximum);

}  // namespace prodstream::detail::likelihood
