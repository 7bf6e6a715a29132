#pragma once

// MPI_COMM_WORLD counts a launched aggregator. A program that splits its data by that size leaves
// the aggregator's share out, and nothing in its results shows it. The same goes for its rank,
// unless the aggregator comes last.

namespace prodstream::detail {

class Link;

/// Watches MPI_Comm_size and MPI_Comm_rank, in C and Fortran, in all that is loaded. It runs when
/// this library is loaded; call it again to cover what was loaded later.
void watch_world_queries();

/// The calls so far were not the program's own.
void forget_world_queries();

/// Ends the job if a launched aggregator has changed an answer, or may have. For calls without a
/// total_width.
void refuse_if_split_by_world(Link& link);

}  // namespace prodstream::detail
