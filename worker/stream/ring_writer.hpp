#pragma once

#include <memory>

#include "merge/node_merge.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Gives one worker room in its ring, and publishes what it wrote. It decides when this worker
/// merges for its group, and does all the waiting that a push can do.
///
/// The rule against deadlock is that push(s) never needs a later call by a rank that has pushed s.
/// So a worker waits only as it enters a step, and then only for the steps before it, which the
/// others published when they pushed their last states.
class RingWriter {
 public:
  RingWriter(Link& link, const protocol::Opened& opened, std::int64_t states);

  [[nodiscard]] const Ring& ring() const { return merge_.own_ring(); }

  /// How many states may be written from `state` on, which is the next one.
  std::int64_t room(std::int64_t state) {
    if (state == room_end_) enter_step();
    return room_end_ - state;
  }
  /// The states below `end` are in the ring.
  void filled(std::int64_t end) {
    if (end == room_end_) {
      leave_step();
    } else {
      prefetch(end);
    }
  }

  /// Publishes the states below `end`, though their step is not full.
  void publish(std::int64_t end) { merge_.publish(end); }
  /// Passes on all that the group has finished. Returns whether there was any.
  bool drain();
  /// The same, unless another member has done so lately.
  void drain_if_old();
  /// Moves sends on, and a hosted aggregator, as often as they need it.
  void keep_moving(double time);

  [[nodiscard]] double waiting_seconds() const { return waiting_seconds_; }

  /// Finished states wait about this long at each stage for their range to fill.
  static constexpr double flush_seconds = 0.05;

 private:
  void enter_step();
  void leave_step();
  void prefetch(std::int64_t state);
  void report_laggards();

  Link& link_;
  protocol::Route route_;
  bool awaits_frames_;  ///< Whether this worker hosts an aggregator that gets frames.
  NodeMerge merge_;
  std::unique_ptr<Outlet> outlet_;
  std::int64_t room_end_;
  std::int64_t extras_end_ = 0;  ///< The end of this worker's last step that had extras.
  std::int64_t prefetched_ = 0;
  std::int64_t opened_at_ = microseconds();
  double moved_at_ = now();
  double waiting_seconds_ = 0;
};

}  // namespace prodstream::detail
