#include "worker/job/connect.hpp"

#include <csignal>

#include "common/mpi/launcher.hpp"
#include "worker/guards/collectives.hpp"
#include "worker/job/check.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {
namespace {

enum class Launched { unmet, taken, awaiting_job };
Launched launched = Launched::unmet;

void dismiss_aggregator() {
  if (launched != Launched::awaiting_job) return;
  const Roster roster(MPI_COMM_WORLD, {.role = Role::leaving});
  if (!roster.problem().empty()) mpi::await_abort(exit_status::failed);
}

void require_mpi(MPI_Comm comm) {
  if (mpi::running()) return;
  if (mpi::forks() == 0) fail("make a prodstream::Job between MPI_Init and MPI_Finalize");
  if (comm != MPI_COMM_SELF && mpi::size_of(comm) > 1) {
    fail("a forked child is no MPI rank, so its job is its own; give it MPI_COMM_SELF");
  }
}

}  // namespace

std::shared_ptr<Link> connect(MPI_Comm comm, Role role, AggregatorOptions options) {
  if (comm != MPI_COMM_NULL) require_mpi(comm);
  const StopSignal during_handshake(SIGUSR1, StopSignal::Catch::always);
  if (comm != MPI_COMM_NULL && mpi::running() &&
      mpi::size_of(comm) == mpi::size_of(MPI_COMM_WORLD)) {
    if (launched == Launched::taken) {
      fail(
          "this program has had its prodstream::Job, and the aggregator serves only one; make one "
          "Job, and open several streams on it");
    }
    // It comes before the job's own hook, so that it runs after that.
    [[maybe_unused]] static const auto* const hook = new FinalizeHook(dismiss_aggregator);
  }
  // A forked child has none of a hosted aggregator's threads, so it must not wait for them.
  std::shared_ptr<Link> link(new Link(comm, role, std::move(options)), [](Link* unused) {
    if (!unused->inherited()) delete unused;
  });
  if (link->roster().checking()) take_part_in_check(*link);
  link->ending().hold_process();
  if (!link->roster().hosted()) {
    launched = Launched::taken;
    if (comm == MPI_COMM_WORLD) refuse_world_collectives(link);
  }
  return link;
}

void aggregator_awaits_next_job() { launched = Launched::awaiting_job; }

}  // namespace prodstream::detail
