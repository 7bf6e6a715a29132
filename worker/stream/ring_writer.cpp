#include "worker/stream/ring_writer.hpp"

#include "common/clock.hpp"
#include "common/transport/frame.hpp"
#include "worker/stream/frame_outlet.hpp"

namespace prodstream::detail {
namespace {

using Take = NodeMerge::Take;

NodeMerge join_group(Link& link, const protocol::Opened& opened) {
  const protocol::Route& route = opened.route;
  std::byte* memory = link.memory().rings(
      route.rings_id, NodeMerge::bytes_for(route.shape, 1, route.ring_states, route.extra_states),
      opened.stream);
  const auto member = std::ranges::find(route.ranks, link.roster().rank()) - route.ranks.begin();
  return {memory, route, opened.stream, opened.first_state, static_cast<int>(member)};
}

}  // namespace

RingWriter::RingWriter(Link& link, const protocol::Opened& opened, std::int64_t states)
    : link_(link),
      route_(opened.route),
      awaits_frames_(link.hosts() && opened.any_frames),
      merge_(join_group(link, opened)),
      room_end_(opened.first_state) {
  if (route_.window_id == Memory::unshared) {
    outlet_ = std::make_unique<FrameOutlet>(link, opened, states, merge_.control());
  } else {
    outlet_ = std::make_unique<WindowOutlet>(link.memory().window(route_.window_id), route_.place,
                                             route_.shape, opened.first_state);
  }
}

void RingWriter::enter_step() {
  const std::int64_t end = room_end_ + route_.step;
  const std::int64_t needed = end - route_.ring_states;
  // This step's extras take the places of earlier ones, which matters only if there were any.
  const std::int64_t released = std::max(needed, std::min(extras_end_, end - route_.extra_states));
  // The others need the host's MPI calls to get this far, and it may make no more for long.
  const auto clear = [&] {
    return merge_.released() >= released && (!awaits_frames_ || link_.delivered() >= needed);
  };
  if (!clear()) {
    const double start = now();
    Backoff backoff;
    for (int idle = 1; !clear();) {
      if (merge_.relay(*outlet_, Take::whole_step) || (awaits_frames_ && link_.progress())) {
        backoff = {};
        continue;
      }
      // The program's own messages must move too, as they would in MPI_Reduce.
      if (++idle % 16 == 0) {
        link_.progress();
        drain_if_old();
      }
      // Sends that are waiting keep the wire busy, and the core may be the aggregator's to use.
      if (link_.sends_in_flight() > 2 && !link_.hosts()) {
        sleep_for(20e-6);
      } else {
        backoff.pause();
      }
    }
    waiting_seconds_ += now() - start;
  }
  room_end_ = end;
}

void RingWriter::leave_step() {
  if (route_.extra_states < route_.ring_states &&
      has_extras(ring(), {room_end_ - route_.step, room_end_}))
    extras_end_ = room_end_;
  merge_.publish(room_end_);
  if (merge_.alone()) {
    while (merge_.relay(*outlet_, Take::whole_step)) continue;
  } else if (room_end_ - merge_.claimed() > route_.ring_states / 4) {
    // Those who are ahead merge, which leaves the slowest member to its own rows.
    merge_.relay(*outlet_, Take::whole_step);
  }
}

/// Whoever merged last still has the ring's next lines, and a store would have to wait for them.
void RingWriter::prefetch(std::int64_t state) {
  constexpr std::int64_t states_ahead = 64;
  constexpr std::int64_t states_a_line = 64 / (partial_width * sizeof(double));
  if (merge_.alone()) return;
  const Range range{std::max(state, prefetched_), std::min(state + states_ahead, room_end_)};
  for (std::size_t output = 0; output < route_.shape.parts.size(); ++output) {
    const double* values = ring().at(output, range.first).values;
    for (std::int64_t index = 0; index < range.states(); index += states_a_line) {
      __builtin_prefetch(values + index * partial_width, 1);
    }
  }
  prefetched_ = range.end;
}

bool RingWriter::drain() {
  bool any = false;
  while (merge_.relay(*outlet_, Take::whatever_is_ready)) any = true;
  if (!any) report_laggards();
  return any;
}

void RingWriter::drain_if_old() {
  if (static_cast<double>(microseconds() - merge_.control().claimed_at) > flush_seconds * 1e6) {
    drain();
  }
}

void RingWriter::keep_moving(double time) {
  const bool urgent = awaits_frames_ || link_.sends_in_flight() > 0;
  // The others look only to learn of a failure.
  const double interval = urgent ? 100e-6 : link_.hosts() ? 5e-3 : 0.1;
  if (time - moved_at_ < interval) return;
  moved_at_ = time;
  link_.progress();
}

/// The aggregator cannot see into another node's rings, so once a second it is told.
void RingWriter::report_laggards() {
  constexpr std::int64_t second = 1'000'000;
  if (merge_.alone() || route_.window_id != Memory::unshared) return;
  MergeControl& group = merge_.control();
  const std::int64_t time = microseconds();
  std::int64_t reported = group.reported_at;
  if (time - std::max({opened_at_, group.claimed_at.load(), reported}) > second &&
      group.reported_at.compare_exchange_strong(reported, time)) {
    link_.send(protocol::Lagging{route_.place.source, merge_.laggards(), merge_.furthest()});
  }
}

}  // namespace prodstream::detail
