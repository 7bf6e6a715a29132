#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>

#include "models/formula/cpu/steps.hpp"

namespace prodstream::detail::formula {

/// Room for some blocks, which start as zeros.
class Blocks {
 public:
  /// One more cache line a block keeps them out of each other's cache sets.
  static constexpr std::int64_t stride = block_size + 8;

  explicit Blocks(std::int64_t count = 0)
      : values_(hwy::AllocateAligned<double>(count * stride + 1)) {
    if (!values_) throw std::bad_alloc();
    std::fill_n(values_.get(), count * stride, 0);
  }

  double* operator[](std::int64_t index) const { return values_.get() + index * stride; }

  /// Copies values that lie `step` apart to a block. The last one fills its padding.
  void gather(std::int64_t index, const double* from, std::int64_t count,
              std::int64_t step = 1) const {
    double* const to = (*this)[index];
    if (step == 1) std::copy_n(from, count, to);
    for (std::int64_t at = 0; step != 1 && at < count; ++at) to[at] = from[at * step];
    std::fill(to + count, to + padded(count), to[count - 1]);
  }

 private:
  hwy::AlignedFreeUniquePtr<double[]> values_;
};

}  // namespace prodstream::detail::formula
