#pragma once

// How many threads a worker computes on.

#include <bitset>
#include <cstdint>
#include <span>

namespace prodstream::detail::formula {

/// The processors that a worker may run on.
struct CoreClaim {
  std::uint64_t host = 0;
  std::bitset<1024> processors = {};

  /// As this thread's affinity says.
  static CoreClaim of_this_thread(std::uint64_t host);
};

/// Each processor is divided evenly among the workers that may run on it. At least 1.
int share_of_cores(std::span<const CoreClaim> claims, std::size_t worker);

/// OMP_NUM_THREADS, or INT32_MAX without it.
int threads_allowed_by_environment();

}  // namespace prodstream::detail::formula
