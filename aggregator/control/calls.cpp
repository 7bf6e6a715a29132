// The calls that all workers make together: run_model, open, sync, close and finish.

#include "aggregator/control/aggregator.hpp"
#include "aggregator/summary/report.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

/// Later streams are logged no more often than progress is.
constexpr std::int64_t streams_logged_in_full = 5;

}  // namespace

/// Answers the call that is due, if there is one. Returns whether there was.
bool Aggregator::advance() {
  // A model's workers do not close: the result must not wait for one that has stalled.
  if (streaming_ && stream_->plan().scheduled) {
    if (!stream_->stored(stream_->plan().info.states)) return false;
    close_stream(stream_->plan().info.states, {});
    return true;
  }
  if (!calls_.complete()) {
    if (now() > next_look_) watch_calls();
    return false;
  }
  if (calls_.is<protocol::Begin>()) {
    const bool quiet = calls_.take<protocol::Begin>().front().quiet;
    log::set_quiet(quiet || always_quiet_);
    channels_.reply_to_all(protocol::Begun{});
  } else if (calls_.is<protocol::Open>()) {
    open_stream();
  } else if (calls_.is<protocol::Finish>()) {
    finish();
  } else {
    const protocol::Position position = calls_.agreed_position();
    const bool closing = calls_.is<protocol::Close>();
    const std::int64_t states = stream_->plan().info.states;
    const std::int64_t end = closing && states != open_ended ? states : position.pushed;
    stream_->hurry(end);
    if (!stream_->stored(end)) return false;
    if (closing) {
      close_stream(end, calls_.take<protocol::Close>());
    } else {
      calls_.take<protocol::Sync>();
      stream_->synced(position.synced);
      channels_.reply_to_all(protocol::Synced{position.synced});
    }
  }
  return true;
}

void Aggregator::open_stream() {
  if (calls_.lost() > 0) fail("a worker has died, so the job cannot open another stream");
  const std::vector<protocol::Open> opens = calls_.take<protocol::Open>();
  StreamPlan plan = plan_stream(opens, roster_.workers(), roster_.groups(), options_.memory,
                                options_.block_states);
  place_stream(plan, opens.front().scan);
  const bool announced = streams_opened_ < streams_logged_in_full ||
                         options_.log_format == "json" ||
                         now() - announced_at_ > options_.log_interval;
  stream_.reset();
  stream_ = std::make_unique<StreamRun>(
      std::move(plan), streams_opened_++,
      StreamRun::Shared{roster_, options_, channels_, pipeline_, window_memory_, results_memory_},
      store_ ? &*store_ : nullptr, announced);
  left_.assign(roster_.workers().size(), false);
  streaming_ = true;
}

void Aggregator::close_stream(std::int64_t states, std::span<const protocol::Close> closes) {
  const StreamPlan& plan = stream_->plan();
  const Summary summary = stream_->close(states);
  streaming_ = false;
  protocol::Closed closed{summary, plan.info.name};
  if (plan.scheduled) store_scan(closed);
  channels_.reply_to_all(closed);
  channels_.send();
  call_watch_ = StallWatch(now(), CallBarrier::patience_seconds);
  if (!stream_->announced() || log::quiet()) {
    ++unannounced_;
    return;
  }
  announced_at_ = now();
  const std::int64_t computed = summary.states - stream_->writer().resumed_states();
  std::vector<RankTime> times;
  for (std::size_t worker = 0; worker < closes.size() && computed > 0; ++worker) {
    times.push_back(
        {roster_.workers()[worker], plan.widths[worker], closes[worker].computing_seconds});
  }
  // Standard output is the program's own, unless it is prodstream's model driver.
  std::FILE* out = roster_.hosted() && !plan.scheduled ? stderr : stdout;
  fmt::print(out, "{}{}", summary_text(plan.info, summary, computed),
             balance_text(std::move(times), summary.seconds));
  std::fflush(out);
}

void Aggregator::finish() {
  channels_.reply_to_all(protocol::Finishing{});
  channels_.send();
  std::ignore = pipeline_.gpu();  // --device gpu fails a job that needed no reducer too.
  if (unannounced_ > 0) {
    log::info("close", fmt::format("{} of the {} streams were too short to be logged", unannounced_,
                                   streams_opened_));
  }
  close_store();
  for (const int worker : channels_.deaths()) lose(worker);
  // Only a model's workers are known to finalize at once, so only then can that have a deadline.
  const bool may_hang =
      calls_.lost() > 0 || (stream_ && stream_->plan().scheduled && mpi::survives_deaths());
  if (!wind_down_) conclude({false, {.finalize_may_hang = may_hang}});
}

void Aggregator::watch_calls() {
  const double time = now();
  next_look_ = time + 0.1;
  if (streaming_ && calls_.begun()) calls_.require_none_past(stream_->feed().furthest());
  // Until its states are stored, a stream watches its own waits. A program may take any time
  // between streams, which is worth a word only if an aggregator was launched to wait for it.
  const bool expected = streaming_ ? stream_->stored(stream_->plan().info.states)
                                   : calls_.begun() || !roster_.hosted();
  if (!expected) call_watch_ = StallWatch(time, CallBarrier::patience_seconds);

  std::vector<int> ranks = calls_.awaited_workers();
  // These are still at a copy of a state. That may be a costly one, or they may have stalled.
  const bool stragglers = stream_ && stream_->plan().scheduled && calls_.begun() &&
                          std::ranges::none_of(ranks, [&](int worker) { return left_[worker]; });
  const double seconds = call_watch_.seconds(time);
  const bool give_up = stragglers && seconds > options_.patience;
  if (!give_up && !call_watch_.due(time)) return;
  for (int& rank : ranks) rank = roster_.workers()[rank];
  if (give_up) {
    // With nothing left to compute, the results file is as that of a job that finishes.
    if (calls_.is<protocol::Finish>()) close_store();
    return fail_job(fmt::format("{} stayed silent for the {} s of --patience, so the job is ended. "
                                "The results are stored",
                                format_ranks(ranks), options_.patience),
                    protocol::Others::are_aborted);
  }
  const std::string what = stragglers   ? fmt::format(
                                              "to end a state that others have computed; the results "
                                              "are stored, and --patience allows {} s",
                                              options_.patience)
                           : streaming_ ? "to close the stream"
                           : calls_.is<protocol::Begin>()
                               ? "to call run_model too"
                               : std::string("to open a stream or finish") + leftover_world_hint;
  log::warning("stall",
               fmt::format("waiting {:.0f} s for {} {}", seconds, format_ranks(ranks), what),
               {{"ranks", ranks}, {"seconds", seconds}});
}

}  // namespace prodstream::detail
