#pragma once

#include "common/mpi/roster.hpp"
#include "common/shared_memory.hpp"

namespace prodstream::detail {

/// The memory that a worker's streams pass through. It lasts for the job, since touching fresh
/// pages would take longer than a short stream does.
class RingMemory {
 public:
  /// Before a stream opens. If this worker is the first of a group, it readies the group's memory
  /// and returns the id.
  int offer(const Roster& roster, std::int64_t stream);

  /// The rings: the group's, or else `bytes` of this worker's own.
  std::byte* rings(int id, std::int64_t bytes, std::int64_t stream);
  std::byte* window(int id);
  std::byte* results(int id);

 private:
  Memory group_;
  Memory own_;
  Memory window_;
  Memory results_;
};

}  // namespace prodstream::detail
