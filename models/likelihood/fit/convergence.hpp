#pragma once

// Whether a search has ended at a maximum, and how well that is known.

#include "models/likelihood/fit/trust_region.hpp"

namespace prodstream::detail::likelihood {

/// What a fit has found, for the parameters in their order.
struct Maximum {
  std::shared_ptr<const Objective> objective;
  Indexes free;
  Iterate best;
  bool converged = false;
  std::string message = {};
  /// 0 for a fixed parameter. NaN for one at a bound, and for all unless the fit has converged.
  Matrix covariance = {};
  /// Each variance over what the Hessian alone gives. Weights make it differ from 1.
  std::vector<double> inflation = {};
};

/// A point a little way off a best point, in all its parameters. If the gradient there is what
/// the Hessian foretells, ln L is smooth and falls all round, which saves many evaluations.
class Probe {
 public:
  /// None unless the best point looks like a maximum.
  static std::optional<Probe> near(const Search& search, const Iterate& best);

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] bool confirms(const Evaluation& there) const;

 private:
  Probe(Eigenbasis basis, const Iterate& best, Indexes moving);
  [[nodiscard]] Point whitened(std::span<const double> gradient) const;

  Eigenbasis basis_;
  Indexes moving_;
  std::vector<double> slopes_;  ///< What each parameter's would be there, if none were correlated.
  Point point_;
};

/// Unless a Probe has confirmed the best point, it looks around it, and goes on if it finds
/// kinks.
Maximum assess_convergence(std::shared_ptr<const Objective> objective, const Search& search,
                           Iterate found, bool confirmed);

/// The highest point of a search, with no errors.
Iterate profile(const Search& search, Point start);

}  // namespace prodstream::detail::likelihood
