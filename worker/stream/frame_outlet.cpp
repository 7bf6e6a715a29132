#include "worker/stream/frame_outlet.hpp"

#include "common/transport/frame.hpp"

namespace prodstream::detail {

FrameOutlet::FrameOutlet(Link& link, const protocol::Opened& opened, std::int64_t states,
                         MergeControl& group)
    : link_(link),
      group_(group),
      header_{.stream = opened.stream, .source = opened.route.place.source},
      origin_(opened.first_state),
      states_(states),
      window_states_(opened.route.place.capacity),
      step_(opened.route.step),
      tags_(opened.route.tags),
      shape_(opened.route.shape),
      extras_(Memory::allocate(shape_.extent(step_).rare)) {}

bool FrameOutlet::has_room(std::int64_t end) {
  constexpr std::size_t most_sends = 4;
  if (asked_ || link_.sends_in_flight() >= most_sends) link_.progress();
  if (const auto room = link_.take<protocol::Room>()) {
    group_.granted.raise_to(room->limit - origin_);
    asked_ = false;
  }
  const std::int64_t granted = origin_ + std::max(group_.granted.load(), window_states_);
  // Asking at half the window hides the round trip.
  if (!asked_ && granted < states_ && end + window_states_ / 2 > granted &&
      should_ask(granted, end > granted)) {
    link_.send(protocol::WantRoom{granted + (window_states_ + 3) / 4});
    asked_ = true;
  }
  return end <= granted && link_.sends_in_flight() < most_sends;
}

/// One member asks for all. It may leave before the answer comes, so those who are blocked ask
/// again, one after another.
bool FrameOutlet::should_ask(std::int64_t granted, bool blocked) {
  constexpr std::int64_t patience_microseconds = 500;
  const bool first = group_.asked_past != granted && group_.asked_past.exchange(granted) != granted;
  if (!first && !(blocked && microseconds() - group_.asked_at > patience_microseconds))
    return false;
  group_.asked_at = microseconds();
  return true;
}

const Ring& FrameOutlet::place(Range range) {
  constexpr std::size_t line = 64;
  if (buffer_.empty()) buffer_ = link_.outbox().blank();
  buffer_.resize(shape_.extent(step_).dense + line);
  void* start = buffer_.data();
  std::size_t room = buffer_.size();
  std::align(line, room - line, start, room);
  return merged_ = Ring(shape_, range.first, step_, static_cast<std::byte*>(start), extras_.data());
}

void FrameOutlet::deliver(Range range) {
  const std::int64_t offset = range.first - origin_;
  const bool whole_step =
      offset % step_ == 0 && range.end == std::min(range.first + step_, states_);
  if (tags_.first != 0 && whole_step && !has_extras(merged_, range)) {
    link_.outbox().send_parts(link_.roster().server(), std::exchange(buffer_, {}),
                              planes_of(merged_, range),
                              tags_.of(offset % window_states_ / step_, 0));
    return;
  }
  const std::int64_t most = std::max<std::int64_t>(message_bytes / shape_.state_extent().dense, 1);
  for (std::int64_t first = range.first; first < range.end; first += most) {
    header_.range = {first, std::min(first + most, range.end)};
    link_.send_frame(header_, merged_);
  }
}

}  // namespace prodstream::detail
