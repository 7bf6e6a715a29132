#pragma once

#include <limits>

#include "prodstream/formula.hpp"

namespace prodstream::detail::builtin {

struct NormalMixture {
  static constexpr const char* name = "normal-mixture";
  static constexpr std::array parameters{"weight", "mu1", "sigma1", "mu2", "sigma2"};

  static const char* objection(double value) {
    return __builtin_isfinite(value) != 0 ? nullptr : "is not a finite number";
  }

  template <class Real>
  static Real factor(Real x, Real weight, Real mu1, Real sigma1, Real mu2, Real sigma2) {
    using Limits = std::numeric_limits<double>;
    const auto possible = weight >= 0 && weight <= 1 && min(sigma1, sigma2) >= Limits::min() &&
                          max(max(abs(mu1), abs(mu2)), max(sigma1, sigma2)) <= Limits::max();
    constexpr double inverse_root_two_pi = 0.39894228040143267794;
    const Real peak = select(possible, inverse_root_two_pi, Limits::quiet_NaN());
    return weight * peak / sigma1 * exp(-0.5 * square((x - mu1) / sigma1)) +
           (1 - weight) * peak / sigma2 * exp(-0.5 * square((x - mu2) / sigma2));
  }
};

}  // namespace prodstream::detail::builtin
