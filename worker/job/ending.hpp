#pragma once

#include <cmath>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "common/fail.hpp"
#include "common/protocol.hpp"
#include "common/stop_signals.hpp"
#include "worker/job/process_hooks.hpp"

namespace prodstream::detail {

class Link;

/// The failure that has ended a job. It has been logged.
struct JobFailure : Error {
  using Error::Error;
};

/// Owns the end of a worker's job, whether that finishes, fails or is aborted, and all that the job
/// holds of its process until then. docs/architecture.md shows the order of the messages.
///
/// A failure goes back to the program of every worker if all can be told. The job is then over, and
/// another may follow. Otherwise the job is aborted a moment after the failing call has thrown.
class Ending {
 public:
  using Others = protocol::Others;

  explicit Ending(Link& link);
  Ending(const Ending&) = delete;
  Ending& operator=(const Ending&) = delete;
  ~Ending() = default;

  /// Whether requests can still be made: the job has neither finished nor failed.
  [[nodiscard]] bool active() const { return phase_ == Phase::working; }
  void require_active(std::string_view call) {
    if (!active()) refuse(call);
  }
  [[nodiscard]] bool over() const { return phase_ == Phase::over; }
  [[nodiscard]] bool failed() const { return failure_.has_value(); }
  [[nodiscard]] bool aborting() const { return abort_status_ != 0; }
  [[nodiscard]] bool finalize_may_hang() const { return finalize_may_hang_; }

  /// Catches the signals that stop a job, and the exceptions that nobody else does.
  void hold_process();
  /// Gives them back, for a job that has stored everything and may never be called again.
  void release_process();

  void finish() { finish_within(HUGE_VAL); }
  /// How long a destructor waits for the other ranks. They may never come: its own may be leaving
  /// main after an error, and then the launcher has to see it exit.
  static constexpr double leaving_seconds = 3;
  /// Finishes, or else leaves that to MPI_Finalize.
  void leave() noexcept;

  /// Ends a job that never began, with no message.
  void end_unstarted() { phase_ = Phase::over; }

  /// Ends the job for a failure that the program knows of, once the finished states are stored.
  /// Only the first counts.
  void report(const std::string& cause, Others others = Others::may_be_elsewhere) noexcept;
  /// The same for one that it cannot be told of, as in a destructor.
  void report_unreturned(const std::string& cause) noexcept;
  /// The same for a collective call that this worker cannot do its part in. A single worker has
  /// nobody to tell, so its job goes on.
  void report_failed_call(const std::string& cause) noexcept;

  /// Reports a failure, and throws the job's first.
  template <class... Args>
  [[noreturn]] void fail_job(fmt::format_string<Args...> format, Args&&... args) {
    report(fmt::format(format, std::forward<Args>(args)...));
    refuse({});
  }

  /// Reports a failed call, and throws.
  template <class... Args>
  [[noreturn]] void fail_call(fmt::format_string<Args...> format, Args&&... args) {
    const std::string cause = fmt::format(format, std::forward<Args>(args)...);
    report_failed_call(cause);
    require_active("prodstream");
    throw Error(cause);
  }

  /// For the Link: the job has failed elsewhere. It throws that, unless this worker is failing too.
  void on_remote_failure(const protocol::Failed& failed);
  [[noreturn]] void lose_aggregator();

  /// Stores the finished states, and ends every process.
  [[noreturn]] void abort(const std::string& cause) noexcept;

 private:
  enum class Phase { working, finishing, failing, over };

  [[noreturn]] void refuse(std::string_view call);
  bool finish_within(double seconds);
  void acknowledge() noexcept;
  void give_up_on_aggregator() noexcept;
  void conclude(const protocol::Finished& last_reply);

  Link& link_;
  Phase phase_ = Phase::working;
  std::optional<std::string> failure_;  ///< The job's first cause, which has been logged.
  bool heard_ = false;  ///< Whether the aggregator has said that the job has failed.
  bool unreturned_ = false;
  int abort_status_ = 0;
  bool finalize_may_hang_ = false;
  std::shared_ptr<Link> until_finalize_;  ///< Its own, if finishing is left to MPI_Finalize.

  std::list<StopSignal> signals_;
  std::optional<TerminateHook> terminate_hook_;
  std::optional<FinalizeHook> finalize_hook_;
};

}  // namespace prodstream::detail
