#pragma once

#include <deque>
#include <string_view>

#include "common/mpi/inbox.hpp"
#include "common/mpi/outbox.hpp"

namespace prodstream::detail {

/// Lets a worker that waits in a round see that it would wait for ever.
///
/// At each collective call that is no round, a worker sends a notice to the next, in a ring. If
/// some workers are in such a call and the rest in a round, then one of the rest gets a notice.
class Notices {
 public:
  struct Notice {
    int rank;
    char call[12];
    std::uint64_t steps;
  };

  /// With a null communicator it sends and hears none.
  Notices(MPI_Comm peers, int rank);

  /// This worker begins a step of a round. Returns how many it has begun.
  std::uint64_t begin_step() { return ++steps_; }
  /// This worker makes a collective call that is no round.
  void announce(std::string_view call);
  void poll();

  /// The notice of a worker that made a call in place of this worker's latest step, or null.
  [[nodiscard]] const Notice* stray() const;
  /// Whether no notice of the calls so far is still on its way, to or from this worker.
  [[nodiscard]] bool settled() const { return unheard_ == 0 && outbox_.in_flight() == 0; }

 private:
  int rank_;
  int next_;
  mpi::Outbox outbox_;
  mpi::Inbox inbox_;
  std::uint64_t steps_ = 0;
  std::int64_t unheard_ = 0;  ///< This worker's calls for which no notice has come yet.
  std::deque<Notice> early_;  ///< Of calls that this worker has not made yet.
};

}  // namespace prodstream::detail
