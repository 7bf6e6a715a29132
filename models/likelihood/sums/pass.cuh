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
__forceinline__ void add_terms(BinnedSum& sum, const double* left, const double* right, int rows,
                               bool first_turn) {
  const int first = static_cast<int>(threadIdx.x % sharers);
  const int terms = (rows - first + sharers - 1) / sharers;
  const auto left_of = [&](int index) { return left[first + index * sharers]; };
  const auto right_of = [&](int index) {
    return has_products ? right[first + index * sharers] : 1;
  };
  const auto count = [&](double upper_anchor, double both_anchors) {
    BinnedSum::Run run{.terms = terms};
#pragma unroll 16
    for (int index = 0; index < terms; ++index)
      scalar::count_units(left_of(index), right_of(index), upper_anchor, both_anchors, run.counts);
    return run;
  };
  if (first_turn && terms > 0) sum.expect(left_of(0) * right_of(0));
  sum.add(terms, count, [&](int index) { return left_of(index) * right_of(index); });
}

struct SumWords {
  std::uint64_t each[sizeof(BinnedSum) / sizeof(std::uint64_t)];
};

/// Merges the sums of so many neighbouring threads. The whole warp calls it.
__forceinline__ BinnedSum merged_over(int threads, BinnedSum sum) {
#pragma unroll 1
  for (int half = threads / 2; half > 0; half /= 2) {
    auto words = std::bit_cast<SumWords>(sum);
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
  __shared__ double state[2 * state_width + 1];  // The values, and then their inverses.
  for (unsigned index = threadIdx.x; index < state_width; index += pass_threads) {
    state[index] =
        task.states != nullptr ? task.states[point * state_width + index] : task.own_state[index];
    state[state_width + index] = fast::inverse(state[index]);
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
      add_terms(sums[thread_sums > 1 ? own : 0], values[pair[0]], values[pair[1]], rows,
                first == chunk * block_rows);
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

extern "C" __global__ void __launch_bounds__(pass_threads) merge_chunks(const GpuTask task) {
  const int mergers = task.mergers();
  const int first = static_cast<int>(threadIdx.x) % mergers;
  const std::int64_t total =
      std::int64_t{blockIdx.x} * (pass_threads / mergers) + threadIdx.x / mergers;
  const int chunks = total < task.total_count ? task.chunks : 0;
  BinnedSum sum;
#pragma unroll 4
  for (int chunk = first; chunk < chunks; chunk += mergers)
    sum.merge(task.chunk_sums[total * chunks + chunk]);
  sum = merged_over(::min(mergers, warp_threads), sum);
  if (mergers > warp_threads) {
    __shared__ SumWords of_warps[pass_threads / warp_threads];
    if (first % warp_threads == 0) of_warps[first / warp_threads] = std::bit_cast<SumWords>(sum);
    __syncthreads();
    for (int warp = 1; first == 0 && warp < pass_threads / warp_threads; ++warp)
      sum.merge(std::bit_cast<BinnedSum>(of_warps[warp]));
  }
  if (first == 0 && chunks > 0) task.totals[total] = sum;
}

}  // namespace prodstream::detail::formula::generated
