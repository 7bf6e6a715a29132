#pragma once

// How a formula's kernels share states and rows among threads. A warp folds one chunk of the rows
// for some states, and each of those states has `lanes` of its threads.

#include <cstdint>

namespace prodstream::detail::formula {

constexpr int block_threads = 256;
/// On one multiprocessor. More leave a formula too few registers, and gain nothing.
constexpr int resident_blocks = 2;
constexpr int warp_threads = 32;
/// Each warp of such a block keeps one integral's panels in shared memory.
constexpr int integrating_threads = 64;

struct Layout {
  int lanes;
  int thread_states;
  int run;   ///< A lane takes so many neighbouring rows, and then the next lane does.
  int tile;  ///< The factors that a thread computes side by side.

  [[nodiscard]] constexpr int warp_states() const { return warp_threads / lanes * thread_states; }
  [[nodiscard]] constexpr int tile_rows() const { return tile / thread_states; }
  /// Where a lane's rows lie, counted from its first.
  [[nodiscard]] constexpr int row(int index) const {
    return index / run * run * lanes + index % run;
  }
  constexpr bool operator==(const Layout&) const = default;
};

/// The places in which a tensor core leaves a product of 16 states and 16 rows.
constexpr Layout matrix_layout{.lanes = 4, .thread_states = 2, .run = 4, .tile = 8};

/// On the GPU the rows lie in slabs, each with a part of every plane. So a kernel knows the
/// distance between planes when it is compiled. The gap keeps them out of each other's cache sets.
constexpr int slab_rows = 2048;
constexpr int plane_stride = slab_rows + 32;

struct Slabs {
  const double* first;
  std::int64_t stride;

  /// Its place in the first plane.
  [[nodiscard]] constexpr const double* row(std::uint64_t index) const {
    return first + index / slab_rows * stride + index % slab_rows;
  }
};

}  // namespace prodstream::detail::formula
