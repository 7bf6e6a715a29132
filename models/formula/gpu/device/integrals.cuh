#pragma once

#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {

/// A warp computes one state's integrals. Each thread takes one point of a panel, and all know the
/// result.
class WarpIntegrator {
 public:
  __forceinline__ WarpIntegrator(Panel* panels, bool& converged)
      : weights_(PointWeights::of(static_cast<int>(threadIdx.x % warp_threads))),
        panels_(panels),
        converged_(converged) {}

  template <class Function>
  __forceinline__ double operator()(const double* ends, int end_count, Function function) const {
    const auto measure = [&](Panel& panel) {
      const double value = function(panel.point(weights_.place));
      panel.take_sums(sum(value * weights_.value), sum(fabs(value) * weights_.value),
                      sum(value * weights_.last_coefficient),
                      sum(value * weights_.earlier_coefficient));
    };
    const auto store = [&](int index, const Panel& panel) {
      __syncwarp();
      if (threadIdx.x % warp_threads == 0) panels_[index] = panel;
      __syncwarp();
    };
    const Quadrature found = integrate(ends, end_count, panels_, measure, store);
    converged_ &= found.converged;
    return found.value;
  }

 private:
  static_assert(panel_points == warp_threads);

  static __forceinline__ double sum(double term) {
#pragma unroll
    for (int half = warp_threads / 2; half > 0; half /= 2) term += __shfl_xor_sync(~0U, term, half);
    return term;
  }

  PointWeights weights_;
  Panel* panels_;
  bool& converged_;
};

}  // namespace prodstream::detail::formula
