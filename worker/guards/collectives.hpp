#pragma once

// Collectives that would wait for ever. The common ones, in C and Fortran, end the job with that
// cause instead. No error could go back through MPI's caller.

#include <memory>

namespace prodstream::detail {

class Link;

/// From here on: those on MPI_COMM_WORLD, which includes a launched aggregator.
void refuse_world_collectives(const std::shared_ptr<Link>& link);

/// Readies the hooks for set_waiting_workers(), in all that is loaded.
void watch_collectives();

/// Says that the other workers of this job wait for this thread's next points, or with null that
/// they do not. Until then it may make no blocking collective that includes one of them.
void set_waiting_workers(Link* link);

}  // namespace prodstream::detail
