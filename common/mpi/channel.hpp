#pragma once

#include <mpi.h>

#include <deque>
#include <vector>

#include "common/transport/bytes.hpp"

namespace prodstream::detail::mpi {

/// The messages that a process sends to itself. They need neither MPI nor a copy.
struct Loopback {
  std::deque<Bytes> queued;
  std::vector<Bytes> spare;  ///< Those that have been read, for their memory.
};

/// One direction of a conversation, as one rank sees it.
struct Channel {
  MPI_Comm comm = MPI_COMM_NULL;  ///< Null in a job of one process.
  int tag = 0;
  int own_rank = MPI_PROC_NULL;
  Loopback* loopback = nullptr;  ///< It takes what is sent to `own_rank`.
};

}  // namespace prodstream::detail::mpi
