#pragma once

// What the library passes to the kernels of pass.cuh.

#include "common/number/binned_sum.hpp"
#include "models/likelihood/sums/row_choice.hpp"

namespace prodstream::detail::likelihood {

constexpr int pass_threads = 128;

/// A block of threads adds up one chunk of one point's rows.
struct GpuTask {
  static constexpr int most_own_values = 120;

  const double* columns;
  std::int64_t column_stride;
  int chunks;
  /// Point by point, then sum by sum. With one chunk they are the totals.
  BinnedSum* chunk_sums;
  BinnedSum* totals;
  std::int64_t total_count;

  // For each point. If they are null there is one, which the task holds itself. That saves a copy.
  const double* states = nullptr;
  const RowChoice* rows = nullptr;
  double own_state[most_own_values] = {};
  RowChoice own_rows = {};

  /// The threads that merge the chunks of one total.
  [[nodiscard]] PRODSTREAM_ANYWHERE int mergers() const {
    return chunks <= 8 ? 1 : chunks <= 64 ? 16 : pass_threads;
  }
};

}  // namespace prodstream::detail::likelihood
