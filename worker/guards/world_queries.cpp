#include "worker/guards/world_queries.hpp"

#include "worker/guards/watch.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {
namespace {

std::atomic<bool> size_was_asked = false;
std::atomic<bool> rank_was_asked = false;

/// MPI had started when this library was loaded, so earlier questions went unseen.
bool loaded_late = false;

void note_size(const char* /*function*/, MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) size_was_asked = true;
}

void note_rank(const char* /*function*/, MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) rank_was_asked = true;
}

[[gnu::constructor]] void watch_from_the_start() {
  loaded_late = mpi::running();
  watch_world_queries();
}

}  // namespace

void watch_world_queries() {
  Redirections all;
  Watch<note_size, MPI_Comm_size, 0>::add(all, "MPI_Comm_size");
  Watch<note_rank, MPI_Comm_rank, 0>::add(all, "MPI_Comm_rank");
  redirect_calls(all);
}

void forget_world_queries() { size_was_asked = rank_was_asked = false; }

void refuse_if_split_by_world(Link& link) {
  const int aggregator = link.roster().aggregator();
  if (aggregator < 0) return;
  if (rank_was_asked && aggregator < link.roster().rank()) {
    link.ending().fail_job(
        "the program asked for its rank in MPI_COMM_WORLD, which the aggregator has shifted, so "
        "data that is split by it loses a share. Put the aggregator last on the launch line, or "
        "ask the job's workers() for the rank. If the rank serves something else, give "
        "total_width, the number of factors of one state over all workers");
  }
  if (size_was_asked) {
    link.ending().fail_job(
        "the program asked for the size of MPI_COMM_WORLD, which counts the aggregator, so data "
        "that is split by it loses the aggregator's share. Ask the job's workers() for the rank "
        "and the size instead. If the size serves something else, give total_width, the number of "
        "factors of one state over all workers");
  }
  if (!loaded_late) return;
  link.ending().fail_job(
      "MPI had started before prodstream was loaded, so it cannot tell whether the data was split "
      "by the size of MPI_COMM_WORLD, which counts the aggregator. Give total_width, the number of "
      "factors of one state over all workers. Or load prodstream first: in Python, import it "
      "before mpi4py.MPI");
}

}  // namespace prodstream::detail
