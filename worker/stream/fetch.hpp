#pragma once

#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Room for the results of so many states. Ends the job if there is too little memory.
std::vector<Result> reserve_results(Link& link, std::int64_t states);

/// Brings stored results back: the first worker asks the aggregator and, for Gather::all, passes
/// them on. Collective over those who get them. `room` may come from reserve_results().
Results fetch_results(Link& link, const StreamOptions& options, Range range, Gather gather,
                      std::vector<Result> room = {});

/// Whether this worker is among those who get them.
bool receives_results(const Link& link, Gather gather);

/// All results of a stream that has closed, from the aggregator's memory. It is not collective.
Results copy_results(Link& link, const StreamOptions& options, int results_id,
                     std::vector<Result> room);

}  // namespace prodstream::detail
