#pragma once

#include <vector>

#include "aggregator/window/window.hpp"
#include "aggregator/window/window_rings.hpp"
#include "common/mpi/roster.hpp"

namespace prodstream::detail {

/// Receives whole steps from other nodes straight into the window, where the reducer reads them.
///
/// It keeps a receive posted for each plane of each source's next few steps, so the wire stays busy
/// while earlier blocks are reduced. A step that comes as frames instead has its receives
/// cancelled.
class StepReceiver {
 public:
  /// It serves those of the plan's sources that are `remote`, unless their planes are too small to
  /// be worth a message each. Nothing is posted before the first poll.
  StepReceiver(const Roster& roster, const StreamPlan& plan, const WindowRings& rings,
               Window& window, const std::vector<bool>& remote);
  StepReceiver(const StepReceiver&) = delete;
  StepReceiver& operator=(const StepReceiver&) = delete;
  ~StepReceiver();

  [[nodiscard]] protocol::PlaneTags tags_of(std::int64_t source) const;

  // These call MPI.

  /// Admits the steps that have come, and posts receives for more. Returns their bytes. Call it
  /// after frames have been admitted, before any sender gets more room.
  std::int64_t poll();
  /// No more steps will be sent.
  void cancel_all();

 private:
  struct Sender {
    std::int64_t source;
    int rank;  ///< MPI_ANY_SOURCE for a group, any of whose members may send.
    protocol::PlaneTags tags;
    int planes;
    std::size_t first_request;  ///< Each of its slots has a request for each plane.
    std::int64_t next_step = 0;
  };
  struct Slot {
    Range range;
    int awaited_planes = 0;
    bool is_posted = false;
  };

  void post(std::size_t index);
  void start_receives(std::size_t slot, int rank);
  void find_senders(std::size_t index, bool full_search);
  [[nodiscard]] int tag_of(std::size_t slot, int plane) const;
  void cancel(std::size_t slot);
  void cancel_overtaken();
  [[nodiscard]] std::span<MPI_Request> requests_of(std::size_t slot);

  MPI_Comm comm_;
  const StreamPlan& plan_;
  const WindowRings& rings_;
  Window& window_;
  std::int64_t origin_;
  std::size_t depth_ = 0;  ///< The slots of one sender. Its steps take them in turn.
  std::vector<Sender> senders_;
  std::vector<Slot> slots_;
  std::vector<MPI_Request> requests_;
  std::vector<std::size_t> slot_of_request_;
  std::vector<int> ended_;
  std::int64_t polls_ = 0;
};

}  // namespace prodstream::detail
