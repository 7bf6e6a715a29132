#pragma once

#include <functional>

#include "models/likelihood/objective.hpp"

namespace prodstream::detail::likelihood {

using Indexes = std::vector<std::size_t>;

/// A search for the maximum in some of the parameters.
struct Search {
  const Objective& objective;
  Indexes free;
  /// Called before each step. It may throw.
  std::function<void()> poll = [] {};
};

struct Summit {
  Point point;
  Evaluation at;  ///< With the Hessian.
  int steps = 0;
  bool out_of_steps = false;
};

constexpr int most_steps = 1000;

/// Newton's method in a trust region, until further steps gain nothing. If a Hessian is given, it
/// stands for the true one. A start that is impossible or has no derivatives is returned as it is.
Summit climb(const Search& search, Point start, const Matrix* hessian = nullptr);

/// Whether ln L and its derivatives by these parameters are finite.
bool is_smooth(const Evaluation& at, const Indexes& parameters);
/// The free parameters that no bound holds back.
Indexes unpinned(const Search& search, const Summit& summit);
/// For each parameter, the step in which its own curvature takes 0.5 off ln L.
std::vector<double> natural_units(const Summit& summit);

}  // namespace prodstream::detail::likelihood
