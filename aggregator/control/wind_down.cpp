// A job that ends early. The first cause is logged, the finished states come in and are stored, all
// workers are told, and only then do they get their last reply.

#include <fmt/format.h>

#include <cstring>

#include "aggregator/control/aggregator.hpp"
#include "aggregator/log/log.hpp"
#include "common/clock.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

using protocol::Others;

/// Workers that go on calling pass their finished states on well within this.
constexpr double gathering_seconds = 0.3;

}  // namespace

void Aggregator::fail_job(const std::string& cause, Others others) {
  if (wind_down_ || end_) return log::debug("failure", cause);  // It follows from the first.
  log::error("failure", cause);
  // After a death no collective would end, so no program could go on.
  begin_wind_down(exit_status::failed, cause, calls_.lost() > 0 ? Others::are_aborted : others);
}

void Aggregator::fail_job(const std::string& cause) {
  const bool models = roster_.workers_role() == Role::model_worker;
  fail_job(cause, models || !stream_ ? Others::are_in_this_call : Others::may_be_elsewhere);
}

void Aggregator::hear_failure(int worker, const protocol::Failure& failure) {
  // A late copy of a model's state may fail after the others have left the call.
  const bool late = stream_ && stream_->plan().scheduled && !streaming_ && !left_[worker];
  fail_job(fmt::format("rank {}: {}", roster_.workers()[worker], failure.cause),
           late ? Others::may_be_elsewhere : failure.others);
  if (!wind_down_) return;
  wind_down_->handshake.report(worker, failure.others);
  if (failure.pushed >= 0) wind_down_->wanted = std::min(wind_down_->wanted, failure.pushed);
}

void Aggregator::stop_on_signal() {
  const int signal = stop_signal_();
  if (signal == 0 || calls_.is<protocol::Finish>()) return;
  const std::string cause = fmt::format("stopping on signal {} ({})", signal, strsignal(signal));
  log::warning("stop", cause);
  begin_wind_down(exit_status::stopped, cause, Others::are_aborted);
}

void Aggregator::begin_wind_down(int status, const std::string& cause, Others others) {
  wind_down_.emplace(
      FailureHandshake(roster_, channels_, cause, others, options_.patience_or_default()), status,
      now() + gathering_seconds);
  call_watch_ = StallWatch(now(), CallBarrier::patience_seconds);
  if (streaming_) stream_->feed().wind_down();
}

/// Returns whether that is done.
bool Aggregator::store_finished_states() {
  if (!wind_down_ || wind_down_->stored) return true;
  WindDown& plan = *wind_down_;
  if (streaming_ && !pipeline_.failed()) {
    if (now() > plan.deadline || plan.handshake.silent_ranks().empty()) {
      plan.wanted = std::min(plan.wanted, stream_->whole_states());
    }
    if (pipeline_.finished() < plan.wanted) return false;
  }
  if (!pipeline_.idle()) {
    stream_->hold();
    return false;
  }
  streaming_ = false;
  try {
    if (store_ && calls_.parameters_differ()) store_->drop_unconfirmed();
    if (store_) store_->commit(Commit::failed);
  } catch (const std::exception& error) {
    log::warning("results", error.what());
  }
  store_.reset();
  return plan.stored = true;
}

void Aggregator::wind_down() {
  const bool stored = store_finished_states();
  if (!wind_down_) return;
  // Ranks that push are left to catch up with the one that has failed.
  if (stored || stream_->plan().scheduled) wind_down_->handshake.tell_others();
  if (!stored) return;
  // A worker's own handler may make it quit before the signal has reached this process.
  if (stop_signal_() != 0) return conclude({true, {exit_status::stopped}});
  const std::optional<bool> returns = wind_down_->handshake.error_returns();
  if (returns) return conclude({true, {*returns ? 0 : wind_down_->status}});
  if (!call_watch_.due(now())) return;
  const std::vector<int> ranks = wind_down_->handshake.silent_ranks();
  const double seconds = call_watch_.seconds(now());
  log::warning(
      "stall",
      fmt::format("waiting {:.0f} s for {} to learn of the failure", seconds, format_ranks(ranks)),
      {{"ranks", ranks}, {"seconds", seconds}});
}

void Aggregator::conclude(const JobEnd& end) {
  channels_.reply_to_all(end.last_reply);
  end_ = end;
}

}  // namespace prodstream::detail
