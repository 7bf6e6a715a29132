#pragma once

#include "models/formula/gpu/layout.hpp"

namespace prodstream::detail::formula {

/// Brings a warp's next `Rows` rows into the first cache, by copying a word of each of their
/// sectors to a bin that nobody reads. PTX's own prefetch gains nothing here.
template <int Rows>
class Prefetch {
 public:
  /// `warps` of a block have the same rows, and share the work. This one is number `warp`.
  __forceinline__ Prefetch(unsigned planes, unsigned warp, unsigned warps)
      : first_(warp * warp_threads + threadIdx.x % warp_threads),
        step_(warps * warp_threads),
        end_(planes * sectors) {}
  __forceinline__ ~Prefetch() { wait(); }

  __forceinline__ void operator()(const double* row) const {
    if constexpr (used) {
      __shared__ int bin[most_copies][block_threads];
      wait();
#pragma unroll
      for (unsigned copy = 0, at = first_; copy < most_copies; ++copy, at += step_) {
        if (at >= end_) break;
        const double* const sector = row + at / sectors * plane_stride + at % sectors * sector_rows;
        const auto to = static_cast<unsigned>(__cvta_generic_to_shared(&bin[copy][threadIdx.x]));
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(sector) : "memory");
      }
      asm volatile("cp.async.commit_group;");
    }
  }

 private:
  static constexpr unsigned sector_rows = 4;
  static constexpr unsigned sectors = Rows / sector_rows;
  static constexpr unsigned most_copies = 4;
  /// With more rows the warp's own loads keep the memory busy.
  static constexpr bool used = sectors <= warp_threads && __CUDA_ARCH__ >= 800;

  static __forceinline__ void wait() {
    if constexpr (used) asm volatile("cp.async.wait_group 0;");
  }

  unsigned first_;
  unsigned step_;
  unsigned end_;
};

}  // namespace prodstream::detail::formula
