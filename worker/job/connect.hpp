#pragma once

#include <memory>

#include "common/aggregator_options.hpp"
#include "common/mpi/roster.hpp"

namespace prodstream::detail {

class Link;

/// Joins a job, collectively over `comm`. A null one stands for this process alone, without MPI.
/// Throws an Error if MPI is not running, or a launched aggregator has finished its job.
std::shared_ptr<Link> connect(MPI_Comm comm, Role role, AggregatorOptions options);

/// The launched aggregator's job has failed. It serves the next, or is dismissed by MPI_Finalize.
void aggregator_awaits_next_job();

}  // namespace prodstream::detail
