#pragma once

#include "merge/node_merge.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// For a group on another node than the aggregator's, which sends frames.
///
/// A frame goes only where the aggregator has granted room for its states, so each can be received
/// at once, in whatever order they come. Whoever gets a grant shares it with the group.
/// A range is merged into the buffer that it is sent from.
class FrameOutlet : public Outlet {
 public:
  FrameOutlet(Link& link, const protocol::Opened& opened, std::int64_t states, MergeControl& group);

  bool has_room(std::int64_t end) override;
  const Ring& place(Range range) override;
  void deliver(Range range) override;

 private:
  bool should_ask(std::int64_t granted, bool blocked);

  Link& link_;
  MergeControl& group_;
  protocol::Frame header_;
  std::int64_t origin_;
  std::int64_t states_;
  std::int64_t window_states_;
  std::int64_t step_;
  protocol::PlaneTags tags_;
  RowShape shape_;
  Bytes buffer_;
  Memory extras_;
  Ring merged_;  ///< The range that is being merged, in those two.
  bool asked_ = false;
};

}  // namespace prodstream::detail
