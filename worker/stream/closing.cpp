// The calls of a PushStream that wait for the aggregator.

#include "worker/guards/world_queries.hpp"
#include "worker/stream/fetch.hpp"
#include "worker/stream/push_stream.hpp"

namespace prodstream::detail {

void PushStream::require_open(std::string_view call) {
  link_->ending().require_active(call);
  if (closed_) {
    fail("rank {}: stream '{}' is closed already", link_->roster().rank(), options_.name);
  }
  if (!options_.total_width) refuse_if_split_by_world(*link_);
}

Results PushStream::sync(std::optional<std::int64_t> end) {
  const CallScope in_call(*link_);
  require_open("sync");
  protocol::Position position{.parameter_digest = parameter_digest_};
  if (width_ > 0) {
    position.pushed = pushed();
    try {
      position.synced = end ? *end : syncs_.plain_end(next_state_);
    } catch (const Error& error) {
      fail_job(error.what());
    }
    if (position.synced < syncs_.synced() || position.synced > pushed()) {
      fail_job(fmt::format("cannot sync up to state {}: {} are pushed or stored, and {} synced",
                           position.synced, pushed(), syncs_.synced()));
    }
  }
  flush();
  link_->notices().announce("sync");
  const std::int64_t reached = link_->ask<protocol::Synced>(protocol::Sync{position}).end;
  const Range range{syncs_.synced(), reached};
  syncs_.advance(reached);
  return fetch_results(*link_, options_, range, Gather::all);
}

void PushStream::begin_close() {
  require_open("close");
  const bool open_ended_stream = options_.states == open_ended;
  if (width_ > 0 && !open_ended_stream && pushed() < options_.states) {
    fail_job(fmt::format("closed early, after {} of {} states", pushed(), options_.states));
  }
  flush();
  const double waiting = ring_writer_ ? ring_writer_->waiting_seconds() : 0;
  if (negatives_.state() >= 0)
    link_->send(protocol::Findings{.stream = opened_.stream, .negative_state = negatives_.state()});
  link_->notices().announce("close");
  link_->send(protocol::Close{{width_ > 0 ? pushed() : -1, 0, parameter_digest_},
                              now() - opened_at_ - waiting});
}

std::optional<Outcome> PushStream::await_close(double seconds) {
  const std::optional<protocol::Closed> closed = link_->await<protocol::Closed>(seconds);
  if (!closed) return std::nullopt;
  closed_ = true;
  link_->stream().closed();
  Results gathered =
      opened_.results_id != Memory::unshared
          ? copy_results(*link_, options_, opened_.results_id, std::move(gather_room_))
          : fetch_results(*link_, options_, {0, closed->summary.states}, options_.gather,
                          std::move(gather_room_));
  return Outcome{closed->summary, std::move(gathered.results), std::move(gathered.outputs)};
}

Outcome PushStream::close() {
  const CallScope in_call(*link_);
  begin_close();
  return await_close(HUGE_VAL).value();  // NOLINT(bugprone-unchecked-optional-access)
}

void PushStream::leave(std::unique_ptr<PushStream> stream) noexcept {
  const std::shared_ptr<Link> link = stream->link_;
  if (stream->closed_ || link->inherited() || !link->ending().active()) return;
  if (std::uncaught_exceptions() > stream->exceptions_at_open_) {
    return link->ending().report(
        fmt::format("an exception was thrown out of stream '{}' at state {}", stream->options_.name,
                    stream->next_state_));
  }
  try {
    const CallScope in_call(*link);
    // Nobody here reads the results, but the others may need this rank to pass them on.
    const bool needed = stream->options_.gather == Gather::all;
    stream->begin_close();
    if (stream->await_close(needed ? HUGE_VAL : Ending::leaving_seconds)) return;
    link->stream().defer_close([left = std::shared_ptr(std::move(stream))](double seconds) {
      return left->await_close(seconds).has_value();
    });
  } catch (const std::exception& error) {
    link->ending().report_unreturned(error.what());
  }
}

}  // namespace prodstream::detail
