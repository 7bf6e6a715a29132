#pragma once

// A pass's kernels. gpu_code.cpp includes this after the pass's own constants and functions:
//   compute_row    writes one row's values
//   compute_tile   does the same for a thread's rows, unless it sets `out_of_range`
//   factors        for each sum, the two values whose product it adds; the last value is 1
//   sharers        the threads that share one sum
//
// A block goes through its rows in two steps. First each thread computes some rows' values, into
// shared memory. Then each adds up terms of one sum. So a thread holds few sums, however many the
// pass has.

namespace prodstream::detail::formula::generated {

using likelihood::GpuTask;
using likelihood::pass_threads;

constexpr int sums_at_once = pass_threads / sharers;
constexpr int thread_sums = (sum_count + sums_at_once - 1) / sums_at_once;

/// A thread whose tile reaches past the last row computes its first row again.
__forceinline__ void compute_values(const GpuTask& task, const double* state,
                                    const likelihood::RowChoice& chosen, std::int64_t first,
                                    int rows, double* values) {
  if (threadIdx.x >= rows) return;
  const double* places[layout.tile];
  double* outs[layout.tile];
  PRODSTREAM_EACH {
    const unsigned own = threadIdx.x + i * pass_threads;
    places[i] = task.columns + chosen.row(first + (own < rows ? own : threadIdx.x));
    outs[i] = values + own;
  }
  bool out_of_range = false;
  compute_tile(state, places, task.column_stride, outs, out_of_range);
  if (!out_of_range) return;
  PRODSTREAM_EACH compute_row(state, places[i], task.column_stride, outs[i]);
}

/// Adds this thread's share of the rows' terms.
__forceinline__ void add_terms(BinnedSum& sum, const double* left, const double* right, int rows) {
  const int first = static_cast<int>(threadIdx.x % sharers);
  BinnedSum::Verdict verdict = BinnedSum::Verdict::repeat;
  while (verdict == BinnedSum::Verdict::repeat) {
    const double upper_anchor = sum.upper_anchor();
    const double lower_anchor = sum.lower_anchor();
    BinnedSum::Run run{.terms = (rows - first + sharers - 1) / sharers};
#pragma unroll 8
    for (int done = 0; done < run.terms; ++done) {
      const int row = first + done * sharers;
      const double term = has_products ? left[row] * right[row] : left[row];
      run.largest = ::max(run.largest, BinnedSum::size_of(term));
      scalar::count_units(term, upper_anchor, lower_anchor, run.uppers, run.lowers);
    }
    verdict = sum.add(run);
  }
  if (verdict == BinnedSum::Verdict::added) return;
#pragma unroll 1
  for (int row = first; row < rows; row += sharers) sum.add_if_not_finite(left[row] * right[row]);
}

/// Merges the sums of so many neighbouring threads. The whole warp calls it.
__forceinline__ BinnedSum merged_over(int threads, BinnedSum sum) {
  struct Words {
    std::uint64_t each[sizeof(BinnedSum) / sizeof(std::uint64_t)];
  };
#pragma unroll 1
  for (int half = threads / 2; half > 0; half /= 2) {
    auto words = std::bit_cast<Words>(sum);
#pragma unroll
    for (std::uint64_t& word : words.each) word = __shfl_xor_sync(~0U, word, half);
    sum.merge(std::bit_cast<BinnedSum>(words));
  }
  return sum;
}

extern "C" __global__ void __launch_bounds__(pass_threads, blocks_at_once)
    sum_chunks(const __grid_constant__ GpuTask task) {
  __shared__ double values[value_count + 1][value_stride];
  for (unsigned row = threadIdx.x; row < block_rows; row += pass_threads)
    values[value_count][row] = 1;
  const std::int64_t point = blockIdx.x / task.chunks;
  __shared__ double state[state_width + 1];
  for (unsigned index = threadIdx.x; index < state_width; index += pass_threads) {
    state[index] =
        task.states != nullptr ? task.states[point * state_width + index] : task.own_state[index];
  }
  load_tables();
  const std::int64_t chunk = blockIdx.x % task.chunks;
  const likelihood::RowChoice chosen = task.rows != nullptr ? task.rows[point] : task.own_rows;
  const auto number_of = [](int own) { return own * sums_at_once + threadIdx.x / sharers; };

  BinnedSum sums[thread_sums];
  for (std::int64_t first = chunk * block_rows; first < chosen.count;
       first += std::int64_t{task.chunks} * block_rows) {
    const int rows =
        chosen.count - first < block_rows ? static_cast<int>(chosen.count - first) : block_rows;
    compute_values(task, state, chosen, first, rows, values[0]);
    __syncthreads();
#pragma unroll 1
    for (int own = 0; own < thread_sums && number_of(own) < sum_count; ++own) {
      const short* const pair = factors[number_of(own)];
      add_terms(sums[thread_sums > 1 ? own : 0], values[pair[0]], values[pair[1]], rows);
    }
    __syncthreads();
  }

#pragma unroll 1
  for (int own = 0; own < thread_sums; ++own) {
    const BinnedSum sum = merged_over(sharers, sums[own]);
    if (threadIdx.x % sharers == 0 && number_of(own) < sum_count)
      task.chunk_sums[(point * sum_count + number_of(own)) * task.chunks + chunk] = sum;
  }
}

/// A block of one warp makes one total.
extern "C" __global__ void __launch_bounds__(warp_threads) merge_chunks(const GpuTask task) {
  const BinnedSum* const chunk_sums = task.chunk_sums + std::int64_t{blockIdx.x} * task.chunks;
  BinnedSum sum;
#pragma unroll 4
  for (int chunk = static_cast<int>(threadIdx.x); chunk < task.chunks; chunk += warp_threads)
    sum.merge(chunk_sums[chunk]);
  sum = merged_over(warp_threads, sum);
  if (threadIdx.x == 0) task.totals[blockIdx.x] = sum;
}

}  // namespace prodstream::detail::formula::generated
