#pragma once

#include <array>
#include <optional>

#include "common/limits.hpp"
#include "common/protocol.hpp"
#include "merge/outlet.hpp"

namespace prodstream::detail {

/// What a group shares beside its rings. Zero bytes are its start: states count from the stream's
/// first, and times are in microseconds.
struct MergeControl {
  Counter claimed;   ///< The states below are merged, or being merged.
  Counter released;  ///< The states below are delivered, and their room in the rings is free.
  Counter ready;     ///< All members are known to have filled the states below.
  Counter claimed_at;
  // For a group that sends frames.
  Counter granted;
  Counter asked_past;  ///< The grant that someone has asked to extend.
  Counter asked_at;
  Counter reported_at;

  std::array<Counter, limits::group> filled;
  /// For each member and the aggregator: one more than the first state that it is merging, or 0.
  std::array<std::atomic<std::int64_t>, limits::group + 1> merging;
};

/// One process's view of the rings into which a group's members write their rows. Whoever has time
/// claims the next range that all have filled, merges it in rank order, and delivers it. So there
/// is no leader, and a member that is busy elsewhere holds nobody up. It has no MPI, and never
/// waits.
class NodeMerge {
 public:
  /// All of a group's rings. A member touches them all, so this is most of what a worker adds.
  static constexpr std::int64_t ring_bytes = 25 << 20;
  /// Streams take turns with two controls, so that one can be cleared while the other is in use.
  static constexpr std::int64_t control_bytes = 2 * ((sizeof(MergeControl) + 4095) / 4096 * 4096);

  /// What the rings of a source with this shape and so many members take.
  static std::int64_t bytes_for(const RowShape& shape, std::int64_t members, std::int64_t states,
                                std::int64_t extra_states);
  static MergeControl& control_of(std::byte* memory, std::int64_t stream);
  /// Readies the memory for a stream. The stream before the last must be over for all.
  static void clear(std::byte* memory, std::int64_t stream);

  /// `member` is a place in route.ranks, or their number for the aggregator.
  NodeMerge(std::byte* memory, const protocol::Route& route, std::int64_t stream,
            std::int64_t origin, int member);

  [[nodiscard]] const Ring& own_ring() const { return rings_[member_]; }
  [[nodiscard]] MergeControl& control() const { return control_; }
  [[nodiscard]] bool alone() const { return rings_.size() == 1; }
  [[nodiscard]] std::int64_t claimed() const { return origin_ + control_.claimed; }
  [[nodiscard]] std::int64_t released() const { return origin_ + control_.released; }
  /// The end of the step that holds `state`.
  [[nodiscard]] std::int64_t step_end(std::int64_t state) const {
    return state + step_ - (state - origin_) % step_;
  }

  /// This member has written its states below `end`.
  void publish(std::int64_t end) {
    control_.filled[member_].store(end - origin_, std::memory_order_release);
  }

  enum class Take { whole_step, whatever_is_ready };
  /// Claims, merges and delivers one range. Returns false if none is ready, or it has no room.
  bool relay(Outlet& outlet, Take take);

  /// The ranks that the group is waiting for, if any.
  [[nodiscard]] std::vector<int> laggards() const;
  /// The most that any member has filled.
  [[nodiscard]] std::int64_t furthest() const;

 private:
  std::int64_t ready(std::int64_t wanted);
  std::optional<Range> next_range(Take take);
  void merge(Range range, const Ring& to);
  void blame(Op op, std::int64_t states, double* merged) const;
  void release(Outlet& outlet);

  MergeControl& control_;
  std::vector<int> ranks_;
  std::vector<Ring> rings_;
  std::int64_t origin_;
  std::int64_t step_;
  int member_;
  std::size_t laggard_ = 0;  ///< Who was last seen behind, and most likely still is.
  std::vector<Source> sources_;
};

/// now() as a Counter holds it.
std::int64_t microseconds();

}  // namespace prodstream::detail
