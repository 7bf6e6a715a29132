#pragma once

#include "common/clock.hpp"
#include "worker/job/link.hpp"
#include "worker/rounds/call.hpp"

namespace prodstream::detail::rounds {

/// Waits for the other workers of a round.
class Waiter {
 public:
  /// Collective.
  explicit Waiter(Link& link);
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  /// A communicator of the workers, for rounds alone; null if there is only one.
  [[nodiscard]] MPI_Comm comm() const { return comm_.get(); }

  /// This worker begins a step of a round.
  void begin(const Call& call) {
    call_ = call;
    steps_ = link_.notices().begin_step();
  }
  /// How many it has begun.
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  /// Says that no other worker needs this one's core.
  void has_own_core() { spins_ = true; }

  /// A wait spins at first, if it has its own core. Then it yields, and a long one sleeps.
  template <class Done>
  void until(Done done) {
    if (done()) return;
    for (double idle_since = now(), looked = idle_since; !done();) pause(idle_since, looked);
  }

 private:
  void pause(double& idle_since, double& looked);

  Link& link_;
  mpi::Communicator comm_;
  Call call_;
  bool spins_ = false;
  std::uint64_t steps_ = 0;
};

}  // namespace prodstream::detail::rounds
