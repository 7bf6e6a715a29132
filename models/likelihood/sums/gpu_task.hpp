#pragma once

// What the library passes to the kernels of pass.cuh.

#include "common/number/binned_sum.hpp"
#include "models/likelihood/sums/row_choice.hpp"

namespace prodstream::detail::likelihood {

constexpr int pass_threads = 128;

/// A block of threads adds up one chunk of one point's rows.
struct GpuTask {
  const double* columns;
  std::int64_t column_stride;
  const double* states;
  const RowChoice* rows;
  int chunks = 1;
  BinnedSum* chunk_sums =
      nullptr;  ///< Point by point, then sum by sum. With one chunk they are the totals.
  BinnedSum* totals = nullptr;
};

}  // namespace prodstream::detail::likelihood
