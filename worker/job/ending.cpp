#include "worker/job/ending.hpp"

#include <csignal>

#include "common/mpi/launcher.hpp"
#include "worker/job/connect.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {
namespace {

/// The most time that a failing worker spends on passing its finished states on.
constexpr double sending_seconds = 0.3;

}  // namespace

Ending::Ending(Link& link) : link_(link) {
  finalize_hook_.emplace([this] {
    try {
      if (!over()) finish();
    } catch (const std::exception& error) {
      report_unreturned(error.what());
    }
    if (aborting()) mpi::abort_job(abort_status_);
  });
}

void Ending::hold_process() {
  // The old ones go last, so that a signal which has come is not forgotten.
  const std::list<StopSignal> earlier = std::exchange(signals_, {});
  signals_.emplace_back(SIGUSR1, StopSignal::Catch::always);
  if (link_.hosts()) {
    signals_.emplace_back(SIGTERM, StopSignal::Catch::unless_handled);
    signals_.emplace_back(SIGINT, StopSignal::Catch::unless_handled);
  }
  if (terminate_hook_) return;
  terminate_hook_.emplace([this](std::string_view cause) {
    if (!link_.inherited()) abort(std::string(cause));
  });
}

void Ending::release_process() {
  signals_.clear();
  terminate_hook_.reset();
}

void Ending::refuse(std::string_view call) {
  if (std::exchange(unreturned_, false)) count_unreturned_failure(-1);
  if (failure_) throw JobFailure(*failure_);
  fail("rank {}: {} was called after the job finished", link_.roster().rank(), call);
}

bool Ending::finish_within(double seconds) {
  if (failure_) refuse("finish");
  if (over()) return true;
  if (active()) {
    if (!link_.stream().complete_deferred_close(seconds)) return false;
    if (const std::optional<std::string>& name = link_.stream().name())
      fail_job("finished while stream '{}' was open; close it first", *name);
    link_.notices().announce("finish");
    link_.send(protocol::Finish{});
    phase_ = Phase::finishing;
  }
  std::optional<protocol::Finished> last_reply;
  const auto concluded = [&] {
    return last_reply || (last_reply = link_.take<protocol::Finished>());
  };
  const auto all_have_asked = [&] { return concluded() || link_.take<protocol::Finishing>(); };
  if (!link_.wait_until(all_have_asked, seconds)) return false;
  link_.wait_until(concluded);
  const protocol::Finished finished = last_reply.value_or(protocol::Finished{});
  if (finished.abort_status != 0) mpi::abort_job(finished.abort_status);
  link_.wait_until([&] { return link_.notices().poll(), link_.notices().settled(); });
  conclude(finished);
  return true;
}

void Ending::leave() noexcept {
  try {
    if (!finish_within(leaving_seconds)) until_finalize_ = link_.shared_from_this();
  } catch (const std::exception& error) {
    report_unreturned(error.what());
  }
}

void Ending::report(const std::string& cause, Others others) noexcept {
  if (failure_ || over()) return;
  const Roster& roster = link_.roster();
  phase_ = Phase::failing;
  failure_ = fmt::format("rank {}: {}", roster.rank(), cause);
  try {
    link_.send(protocol::Failure{cause, link_.stream().flush(), others});
    // A host answers only inside its own calls, and may sit in a barrier.
    const bool may_never_answer = roster.hosted() && others != Others::are_in_this_call;
    const double seconds =
        may_never_answer ? answer_seconds : link_.options().patience_or_default();
    link_.wait_until([&] { return heard_; }, seconds);
  } catch (const Error&) {
    heard_ = false;
  }
  heard_ ? acknowledge() : give_up_on_aggregator();
}

void Ending::report_unreturned(const std::string& cause) noexcept {
  report(cause);
  if (!std::exchange(unreturned_, true)) count_unreturned_failure();
}

void Ending::report_failed_call(const std::string& cause) noexcept {
  if (link_.roster().workers().size() > 1) report(cause, Others::are_in_this_call);
}

void Ending::on_remote_failure(const protocol::Failed& failed) {
  failure_ = failed.cause;
  heard_ = true;
  if (std::exchange(phase_, Phase::failing) == Phase::failing) return;
  acknowledge();
  refuse({});
}

void Ending::lose_aggregator() {
  if (phase_ == Phase::failing) fail("it has lost its aggregator");
  fail_job("it has lost its aggregator");
}

void Ending::acknowledge() noexcept try {
  link_.wait_until([&] { return !link_.stream().drain() && link_.sends_in_flight() == 0; },
                   sending_seconds);
  link_.stream().closed();
  conclude(link_.ask<protocol::Finished>(protocol::Acknowledge{}));
} catch (const Error&) {
  give_up_on_aggregator();
}

void Ending::give_up_on_aggregator() noexcept {
  const Roster& roster = link_.roster();
  const std::string cause = failure_.value_or("");
  print_error(!link_.has_aggregator()
                  ? cause
                  : fmt::format("{}; the aggregator, rank {}, is gone or silent, and "
                                "--resume goes on from its journal",
                                cause, roster.server()));
  conclude({exit_status::failed});
}

void Ending::conclude(const protocol::Finished& last_reply) {
  abort_status_ = last_reply.abort_status;
  finalize_may_hang_ = last_reply.finalize_may_hang;
  if (!aborting()) link_.wait_until([&] { return link_.all_sent(); });
  phase_ = Phase::over;
  link_.stream().closed();
  link_.close();
  if (aborting()) {
    // It may host the aggregator that ends the process.
    until_finalize_ = link_.shared_from_this();
    return abort_soon(abort_status_);
  }
  signals_.clear();
  // The Error of a failed job may yet go uncaught, and the other ranks then have to be ended.
  if (!failure_) terminate_hook_.reset();
  if (failure_ && !link_.roster().hosted()) aggregator_awaits_next_job();
}

void Ending::abort(const std::string& cause) noexcept {
  const bool logged = !over() || (failure_ && (cause.find(*failure_) != std::string::npos ||
                                               failure_->find(cause) != std::string::npos));
  report(cause, Others::are_aborted);
  if (!logged) print_error(fmt::format("rank {}: {}", link_.roster().rank(), cause));
  mpi::abort_job(aborting() ? abort_status_ : exit_status::failed);
}

}  // namespace prodstream::detail
