#pragma once

// A regression's linear predictor: the intercept, and then one fused multiply-add for each
// covariate in turn. Every way of making it keeps that order, and so gives the same bits.
//
// `parameters` has a pointer for each of the thread's states, and `row` points at the thread's
// first row of the first covariate.

#include "models/formula/gpu/device/prelude.cuh"

namespace prodstream::detail::formula {

template <int Terms>
__forceinline__ double predict_one(const double* parameters, const double* row) {
  double sum = Terms > 0 ? __ldg(parameters) + 0 : 0;  // A CPU starts from +0.
#pragma unroll 2
  for (int term = 1; term < Terms; ++term, row += plane_stride)
    sum = fma(__ldg(row), __ldg(parameters + term), sum);
  return sum;
}

/// Each thread adds up its own terms.
template <Layout layout, int Terms,
          bool OnTensorCores = layout == matrix_layout && __CUDA_ARCH__ >= 800>
class TilePredictor {
 public:
  __forceinline__ explicit TilePredictor(const double* const* parameters)
      : parameters_(parameters) {}

  __forceinline__ void operator()(const double* row, double* sums) const {
    if constexpr (Terms == 0) return;
    PRODSTREAM_EACH sums[i] = coefficient(0, i) + 0;
#pragma unroll 2
    for (int term = 1; term < Terms; ++term, row += plane_stride) {
      PRODSTREAM_EACH sums[i] =
          fma(load_with_neighbour<layout>(row, i), coefficient(term, i), sums[i]);
    }
  }

 private:
  __forceinline__ double coefficient(int term, int i) const {
    return __ldg(parameters_[i % layout.thread_states] + term);
  }

  const double* const* parameters_;
};

/// A warp multiplies its states' coefficients into its rows on the tensor cores, which take doubles
/// from Ampere on. A step has four terms. A thread brings one of them for its two states and for
/// two rows. The whole warp calls it.
template <Layout layout, int Terms>
class TilePredictor<layout, Terms, true> {
 public:
  __forceinline__ explicit TilePredictor(const double* const* parameters)
      : parameters_(parameters) {
    const int lane = static_cast<int>(threadIdx.x % layout.lanes);
    const int pair = static_cast<int>(threadIdx.x % warp_threads / layout.lanes);
    // The first step is filled up with zeros in front.
    first_term_ = lane - (-Terms & 3);
    offset_ = (first_term_ - 1) * plane_stride + 2 * pair - layout.run * lane;
#pragma unroll
    for (int step = 0; step < held_steps; ++step) {
      const int term = first_term_ + 4 * step;
#pragma unroll
      for (int state = 0; state < 2; ++state)
        held_[step][state] = term >= 0 ? __ldg(parameters[state] + term) : 0;
    }
  }

  __forceinline__ void operator()(const double* row, double* sums) const {
    row += offset_;
    PRODSTREAM_EACH sums[i] = 0;
#pragma unroll
    for (int step = 0; step < held_steps; ++step) add(sums, held_[step], covariates(row, 4 * step));
#pragma unroll 1
    for (int done = 4 * held_steps; done < Terms; done += 4) {
      const int term = first_term_ + done;
      add(sums, {__ldg(parameters_[0] + term), __ldg(parameters_[1] + term)},
          covariates(row, done));
    }
  }

 private:
  /// The steps whose coefficients stay in registers.
  static constexpr int held_steps = Terms > 8 ? 3 : Terms > 4 ? 2 : 1;

  __forceinline__ double2 covariates(const double* row, int terms_done) const {
    if (terms_done == 0 && first_term_ <= 0) return {1, 1};  // The intercept's.
    return __ldg(reinterpret_cast<const double2*>(row + std::int64_t{terms_done} * plane_stride));
  }

  /// One product takes the even rows, and another the odd ones. They are volatile, so that the
  /// compiler does not move them into a branch that only some threads take.
  static __forceinline__ void add(double* sums, const double (&coefficients)[2],
                                  double2 covariates) {
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      double* const c = sums + 2 * odd;
      const double covariate = odd ? covariates.y : covariates.x;
#if __CUDA_ARCH__ >= 900
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(c[0]), "+d"(c[4]), "+d"(c[1]), "+d"(c[5])
          : "d"(coefficients[0]), "d"(coefficients[1]), "d"(covariate));
#else
#pragma unroll
      for (int state = 0; state < 2; ++state) {
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[state]), "+d"(c[state + 4])
            : "d"(coefficients[state]), "d"(covariate));
      }
#endif
    }
  }

  const double* const* parameters_;
  int first_term_;
  int offset_;
  double held_[held_steps][2];
};

}  // namespace prodstream::detail::formula
