#pragma once

#include <algorithm>

#include "models/formula/gpu.hpp"

namespace prodstream::detail::formula {

/// Cuts a batch's rows into as many chunks as give the GPU one wave of blocks.
struct Chunking {
  /// With fewer rows, a thread's start and end outweigh them.
  static constexpr std::int64_t least_rows_a_thread = 256;
  /// A kernel counts them in an int.
  static constexpr std::int64_t most_chunk_rows = 1 << 30;

  std::int64_t chunk_rows;
  std::int64_t chunks;
  std::int64_t blocks;

  Chunking(const GpuProgram& program, std::int64_t states, std::int64_t rows,
           std::int64_t wave_threads) {
    const Layout& layout = program.layout;
    const std::int64_t threads = divide_up(states, layout.warp_states()) * warp_threads;
    const std::int64_t group = std::int64_t{program.group_rows} * layout.lanes;
    const std::int64_t wanted = std::max<std::int64_t>(
        1, std::min(wave_threads / threads, rows / (least_rows_a_thread * layout.lanes)));
    chunk_rows = std::clamp(divide_up(rows, wanted * group) * group, group, most_chunk_rows);
    chunks = std::max<std::int64_t>(1, divide_up(rows, chunk_rows));
    blocks = divide_up(threads * chunks, block_threads);
  }
};

}  // namespace prodstream::detail::formula
