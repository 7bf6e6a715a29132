#pragma once

// A formula's kernels. gpu/source.cpp includes this after the formula's own code, which has:
//   compute_integrals  the integrals of one state
//   compute_state      the outputs of Plan::state
//   compute_factor     the outputs of Plan::factor, for any state and row
//   compute_tile       the same for a tile, unless it sets `out_of_range`
// A `row` points into the first plane of the task's rows.

#include "models/formula/gpu/device/integrals.cuh"
#include "models/formula/gpu/device/predictor.cuh"
#include "models/formula/gpu/device/prefetch.cuh"

namespace prodstream::detail::formula::generated {

/// Whether a warp's next group is worth a trial. After several in a row were out of range, most
/// are.
class FastPathBackoff {
 public:
  __forceinline__ bool allows_trial() { return failures_ < 4 || ++failures_ % 16 == 0; }
  __forceinline__ void learn(bool out_of_range) {
    failures_ = __any_sync(~0U, out_of_range) ? failures_ + 1 : 0;
  }

 private:
  int failures_ = 0;
};

/// One state's values, for factors of any size. They stay in memory, and out of the fast path's
/// registers.
class State {
 public:
  __forceinline__ void prepare(const GpuTask& task, std::int64_t state) {
    compute_state(task.parameters + state * parameter_count,
                  task.integrals + state * integral_count, values);
  }
  __forceinline__ void factor(const double* parameters, const double* row, double* out) const {
    compute_factor(values, row, predict_one<coefficients>(parameters, row + planes * plane_stride),
                   out);
  }

  double values[state_values];
};

constexpr int thread_states = layout.thread_states;
constexpr int tile_rows = layout.tile_rows() * layout.lanes;
constexpr int warp_rows = group_rows * layout.lanes;
static_assert(slab_rows % warp_rows == 0 && group_rows <= 32);

/// Tries the fast path on so many rows. Returns whether a value was out of range.
__forceinline__ bool try_group(const double (*values)[state_values],
                               const TilePredictor<layout, coefficients>& predictor,
                               const double* row, int rows, Folds* folds, bool* accepted) {
  bool out_of_range = false;
#pragma unroll
  for (int s = 0; s < thread_states; ++s) folds[s].each([](auto& fold) { fold.begin_trial(); });
#pragma unroll tiles_unrolled
  for (int done = 0; done < rows; done += tile_rows) {
    double predictors[layout.tile];
    double factors[layout.tile][factor_values];
    predictor(row + done + planes * plane_stride, predictors);
    compute_tile(values, row + done, predictors, factors, out_of_range);
    PRODSTREAM_EACH folds[i % thread_states].each(
        [&](auto& fold) { fold.try_factor(factors[i] + fold.factor); });
  }
#pragma unroll
  for (int s = 0; s < thread_states; ++s) {
    accepted[s] = !out_of_range;
    folds[s].each([&](auto& fold) { accepted[s] &= fold.end_trial(); });
    if (accepted[s]) folds[s].each([&](auto& fold) { fold.accept_trial(rows / layout.lanes); });
  }
  return out_of_range;
}

/// Merges the totals of a state's lanes, and writes them.
template <class Fold>
__forceinline__ void write_total(const GpuTask& task, const Fold& fold, int state, int chunk) {
  Accumulator total = fold.total();
#pragma unroll 1
  for (int half = layout.lanes / 2; half > 0; half /= 2) {
    total = Fold::merge(total,
                        {__shfl_xor_sync(~0U, total.hi, half), __shfl_xor_sync(~0U, total.lo, half),
                         __shfl_xor_sync(~0U, total.exponent, half)});
  }
  if (threadIdx.x % layout.lanes != 0 || state >= task.states) return;
  if (!Fold::finish(total)) task.inexact[Fold::output * task.states + state] = true;
  task.chunks_of(Fold::output, state)[chunk] = total;
}

// The integrals' kernel is compiled by itself, at the same time as the others.
#ifndef PRODSTREAM_INTEGRALS
extern "C" __global__ void __launch_bounds__(block_threads, resident_blocks)
    fold_chunks(const GpuTask task) {
  load_tables();
  const unsigned warp = (blockIdx.x * block_threads + threadIdx.x) / warp_threads;
  const unsigned chunk_warps = (task.states + layout.warp_states() - 1) / layout.warp_states();
  const int chunk = static_cast<int>(warp / chunk_warps);
  if (chunk >= task.chunks) return;
  const int lane = static_cast<int>(threadIdx.x % layout.lanes);
  const auto state_of = [first = warp % chunk_warps * layout.warp_states() +
                                 threadIdx.x % warp_threads / layout.lanes](int s) {
    return static_cast<int>(first + s * (warp_threads / layout.lanes));
  };

  State states[thread_states];
  double values[thread_states][state_values];
  const double* parameters[thread_states];
  Folds folds[thread_states];
#pragma unroll
  for (int s = 0; s < thread_states; ++s) {
    const std::int64_t state =
        ::min(state_of(s), task.states - 1);  // Spare threads repeat the last.
    states[s].prepare(task, state);
    parameters[s] = task.parameters + state * parameter_count;
    if constexpr (has_fast_path) {
#pragma unroll
      for (int index = 0; index < state_values; ++index) values[s][index] = states[s].values[index];
    }
  }
  const TilePredictor<layout, coefficients> predictor(parameters);
  const unsigned sharers = coefficients > 0 ? ::min(chunk_warps, block_threads / warp_threads) : 1;
  const Prefetch<warp_rows> prefetch(planes + (coefficients > 0 ? coefficients - 1 : 0),
                                     warp % sharers, sharers);

  FastPathBackoff backoff;
  const std::int64_t end = ::min((chunk + 1) * task.chunk_rows, task.rows);
  for (int left = static_cast<int>(end - chunk * task.chunk_rows); left > 0; left -= warp_rows) {
    const double* const row = task.slabs.row(end - left) + lane * layout.run;
    // A regression's groups are long and its other way is slow, so its last group may be short.
    const int tried = left >= warp_rows  ? warp_rows
                      : coefficients > 0 ? left - left % tile_rows
                                         : 0;
    bool accepted[thread_states] = {};
    if (has_fast_path && tried > 0 && backoff.allows_trial()) {
      if (left >= 2 * warp_rows) prefetch(task.slabs.row(end - left + warp_rows));
      backoff.learn(
          try_group(values, predictor, row, coefficients > 0 ? tried : warp_rows, folds, accepted));
    }
#pragma unroll
    for (int s = 0; s < thread_states; ++s) {
      if (__builtin_expect(accepted[s] && tried == warp_rows, 1)) continue;
#pragma unroll 1
      for (int i = accepted[s] ? tried / layout.lanes : 0;
           i < group_rows && lane * layout.run + layout.row(i) < left; ++i) {
        double factor[factor_values];
        states[s].factor(parameters[s], row + layout.row(i), factor);
        folds[s].each([&](auto& fold) { fold.add(factor + fold.factor); });
      }
      folds[s].each([](auto& fold) { fold.settle(); });
    }
  }

#pragma unroll
  for (int s = 0; s < thread_states; ++s) {
    folds[s].each([&](auto& fold) {
      if (fold.prior >= 0 && task.with_prior && chunk == 0 && lane == 0)
        fold.add(states[s].values + fold.prior);
      write_total(task, fold, state_of(s), chunk);
    });
  }
}

/// The slow way, for sums that three doubles do not hold: a block writes a chunk of one state.
extern "C" __global__ void __launch_bounds__(block_threads) write_terms(const GpuTask task) {
  if constexpr (!Folds::has_sum) return;
  load_tables();
  const unsigned index = blockIdx.x / task.chunks;
  const std::int64_t first = blockIdx.x % task.chunks * task.chunk_rows;
  const std::int64_t end = ::min(first + task.chunk_rows, task.rows);
  double* const terms = task.terms + index * (task.rows + 1);
  const std::int64_t number = task.listed[index];
  State state;
  state.prepare(task, number);
  for (std::int64_t row = first + threadIdx.x; row < end; row += block_threads) {
    double factor[factor_values];
    state.factor(task.parameters + number * parameter_count, task.slabs.row(row), factor);
    Folds().each([&](auto& fold) {
      if (fold.is_sum && fold.output == task.output) terms[row] = factor[fold.factor];
    });
  }
  Folds().each([&](auto& fold) {
    if (fold.output != task.output || first + threadIdx.x != 0) return;
    terms[task.rows] = fold.prior >= 0 && task.with_prior ? state.values[fold.prior] : 0;
  });
}

#else
extern "C" __global__ void __launch_bounds__(integrating_threads)
    integrate_states(const GpuTask task) {
  __shared__ double panels[integrating_threads / warp_threads]
                          [most_panels * sizeof(Panel) / sizeof(double)];
  load_tables();
  const std::int64_t state = (blockIdx.x * integrating_threads + threadIdx.x) / warp_threads;
  if (state >= task.states) return;
  bool converged = true;
  double integrals[integral_count];
  compute_integrals(
      task.parameters + state * parameter_count, integrals,
      WarpIntegrator(reinterpret_cast<Panel*>(panels[threadIdx.x / warp_threads]), converged));
  if (threadIdx.x % warp_threads != 0) return;
  for (int index = 0; index < integral_count; ++index)
    task.integrals[state * integral_count + index] = integrals[index];
  if (!converged) task.unconverged[state] = true;
}
#endif

}  // namespace prodstream::detail::formula::generated
