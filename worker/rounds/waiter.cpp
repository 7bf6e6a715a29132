#include "worker/rounds/waiter.hpp"

#include <hwy/cache_control.h>

namespace prodstream::detail::rounds {

Waiter::Waiter(Link& link) : link_(link) {
  if (link.peers() != MPI_COMM_NULL) mpi::check(PMPI_Comm_dup(link.peers(), comm_.out()));
}

Waiter::~Waiter() {
  if (link_.ending().failed()) comm_.abandon();  // A round may be left half done.
}

void Waiter::pause(double& idle_since, double& looked) {
  // A yield may give a whole time slice to some other program.
  constexpr double yield_after = 50e-6;
  // A sleep ends late, which would show in rounds that are shorter than this.
  constexpr double sleep_after = 1e-3;
  constexpr double look_every = 50e-6;
  const double time = now();
  if (time - looked > look_every) {
    looked = time;
    link_.progress_stream();
    if (link_.progress()) idle_since = time;
    link_.notices().poll();
    if (const Notices::Notice* stray = link_.notices().stray()) {
      link_.ending().fail_job("{}", disagreement(call_, stray->rank, stray->call));
    }
  }
  if (time - idle_since > sleep_after) {
    sleep_for(poll_pause(time - idle_since));
  } else if (spins_ && time - idle_since < yield_after) {
    hwy::Pause();
  } else {
    std::this_thread::yield();
  }
}

}  // namespace prodstream::detail::rounds
