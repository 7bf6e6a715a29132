#include "aggregator/control/aggregator.hpp"

#include "aggregator/monitor/metrics.hpp"
#include "aggregator/monitor/start_entry.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {

Aggregator::Aggregator(AggregatorOptions options, const AggregatorPlace& place, EventLoop& loop,
                       std::mutex& lock)
    : options_(std::move(options)),
      roster_(place.roster),
      loop_(loop),
      lock_(lock),
      channels_(place.channels),
      stop_signal_(place.stop_signal),
      pipeline_([&loop] { loop.wake(); }),
      calls_(roster_.workers()),
      call_watch_(now(), CallBarrier::patience_seconds) {}

void Aggregator::start(const AggregatorOptions& from_program) {
  started_ = true;
  log::start(options_.over(from_program).log_format == "json");
  options_ = options_.over(from_program).with_defaults();
  log::set_quiet(options_.quiet);
  log_start(roster_, options_);
  // A GPU may serve only one process, so it is taken early only where rows will have to be reduced.
  // A host should not lose time and memory to it unless a stream does need it.
  const DeviceChoice device = parse_device(options_.device);
  const bool rows_will_come = roster_.workers_role() == Role::worker && roster_.groups().size() > 1;
  if ((rows_will_come && !roster_.hosted()) || device.kind == DeviceChoice::Kind::gpu) {
    pipeline_.start_reducer(device);
  }
  if (!options_.output.empty()) open_store(options_.resume, options_.overwrite);
  if (options_.metrics.empty()) return;
  serve_metrics(loop_.context(), options_.metrics, [this] {
    const std::scoped_lock held(lock_);
    const Progress progress = stream_ ? stream_->progress() : Progress();
    return metrics_text(stream_ ? &progress : nullptr, calls_.living());
  });
}

EventLoop::Turn Aggregator::turn(bool pumping) {
  bool worked = false;
  try {
    worked = step(pumping);
  } catch (const std::bad_alloc&) {
    fail_job("the aggregator ran out of memory; lower --memory");
  } catch (const std::exception& error) {
    fail_job(error.what());
  }
  if (wind_down_ && !end_) wind_down();
  try {
    if (pumping) channels_.send();
  } catch (const Error& error) {
    fail_job(error.what());
  }
  const bool alert = !roster_.hosted() && now() < alert_until_;
  return {worked, alert ? 0 : least_pause(pumping),
          alert || (streaming_ && stream_->feed().answer_is_near())};
}

/// Only messages need quick answers. Shared memory holds some milliseconds of states, so the loop
/// then leaves its core to the storing thread.
double Aggregator::least_pause(bool pumping) const {
  if (!streaming_) return pumping || wind_down_ ? 0 : 0.02;
  return pumping && (stream_->feed().any_frames() || calls_.begun()) ? 0 : 100e-6;
}

bool Aggregator::step(bool pumping) {
  if (end_) return pumping && end_->last_reply.abort_status != 0 && pump();
  if (!started_ && roster_.hosted()) start({});
  if (!wind_down_) {
    stop_on_signal();
    pipeline_.rethrow_failure();
    if (release_at_ != HUGE_VAL && now() > release_at_) close_store();
  }
  bool worked = pumping && pump();
  if (streaming_) worked |= stream_->poll(pumping);
  if (!pumping || wind_down_) return worked;
  if (!awaiting_description_.empty() && started_)
    pipeline_.start_reducer(parse_device(options_.device));
  if (!awaiting_description_.empty() && started_ && !pipeline_.reducer_starting()) {
    for (const int worker : std::exchange(awaiting_description_, {})) {
      channels_.reply(worker, protocol::Description{pipeline_.gpu()});
    }
  }
  if (!started_ || !advance()) return worked;
  // A short stream, and the next one, should not have to wake the loop.
  alert_until_ = now() + (streaming_ ? 3e-3 : 10e-3);
  return true;
}

bool Aggregator::pump() {
  const bool timed = streaming_ && stream_->feed().any_frames();
  const double start = timed ? now() : 0;
  const double core_start = timed ? thread_seconds() : 0;
  bool worked = channels_.receive([this](int worker, const auto& request, const Bytes& message) {
    receive(worker, request, message);
  });
  if (timed) {
    worked |= streaming_ && stream_->feed().receive_in_place();
    // An MPI call that reports nothing may still have moved part of a frame. That goes by the
    // thread's clock, since an idle call may give its core away for long.
    const double seconds = worked ? now() - start : thread_seconds() - core_start;
    if (worked || seconds > 20e-6) stream_->count_receiving(seconds);
  }
  for (const int worker : channels_.deaths()) lose(worker);
  return worked;
}

void Aggregator::receive(int worker, const protocol::Request& request, const Bytes& message) {
  const int rank = roster_.workers()[worker];
  std::visit(
      [&]<class Request>(const Request& held) {
        if constexpr (std::is_constructible_v<CallBarrier::Call, Request>) {
          if (!calls_.begun()) call_watch_ = StallWatch(now(), CallBarrier::patience_seconds);
          if (!wind_down_) calls_.add(worker, held);
        } else if constexpr (std::is_same_v<Request, protocol::Start>) {
          if (!wind_down_) start(held.options);
        } else if constexpr (std::is_same_v<Request, protocol::Failure>) {
          hear_failure(worker, held);
        } else if constexpr (std::is_same_v<Request, protocol::Acknowledge>) {
          if (wind_down_) wind_down_->handshake.acknowledge(worker);
        } else if constexpr (std::is_same_v<Request, protocol::Note>) {
          (held.warning ? log::warning : log::info)(
              "worker", fmt::format("rank {} on {} {}", rank, roster_.host(rank), held.text),
              {{"rank", std::int64_t{rank}}});
        } else if constexpr (std::is_same_v<Request, protocol::Left>) {
          left_.at(worker) = true;
        } else if constexpr (std::is_same_v<Request, protocol::Describe>) {
          awaiting_description_.push_back(worker);
        } else if constexpr (std::is_same_v<Request, protocol::Fetch>) {
          if (wind_down_ || !stream_) return;
          Bytes reply = protocol::encode(protocol::Fetched{held.range});
          stream_->writer().read(held.range, reply);
          channels_.reply(worker, std::move(reply));
        } else if (streaming_) {
          stream_->receive(worker, request, message);
        }
      },
      request);
}

void Aggregator::lose(int worker) {
  if (end_) return;
  const int rank = roster_.workers()[worker];
  if (wind_down_) return wind_down_->handshake.report(worker, protocol::Others::are_aborted);
  if (!stream_ || !stream_->feed().survives_loss(worker)) {
    return fail_job(fmt::format("rank {} on {} has died, and the job cannot go on without it", rank,
                                roster_.host(rank)),
                    protocol::Others::are_aborted);
  }
  log::warning("lost",
               fmt::format("rank {} on {} has died; its unfinished work goes to others", rank,
                           roster_.host(rank)),
               {{"rank", std::int64_t{rank}}});
  calls_.lose(worker);
}

std::int64_t Aggregator::delivered_by_frames() const {
  return stream_ ? stream_->feed().delivered_by_frames() : 0;
}

}  // namespace prodstream::detail
