#pragma once

#include <cstdint>

namespace prodstream::detail {

/// What a worker says of itself, before its speed is measured.
struct WorkerHints {
  /// In states. 0 makes it a reserve, which waits until others fail.
  std::int64_t first_piece = 1;
  bool uses_gpu = false;
};

}  // namespace prodstream::detail
