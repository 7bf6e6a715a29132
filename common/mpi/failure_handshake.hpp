#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "common/mpi/worker_channels.hpp"

namespace prodstream::detail {

/// How long workers that may be elsewhere, such as in a barrier, have to answer a failure.
constexpr double answer_seconds = 3;

/// Tells the workers that their job has failed, and decides whether the error goes back to their
/// programs. It does once all have acknowledged it. The job is aborted if some stay silent while
/// others wait for them.
class FailureHandshake {
 public:
  using Others = protocol::Others;

  /// `patience` is the seconds that workers have to answer if they are in the failing call.
  FailureHandshake(const Roster& roster, WorkerChannels& channels, std::string cause, Others others,
                   double patience);

  /// A worker has failed. It may be the one behind the first cause.
  void report(int worker, Others others);
  /// Tells those that have not failed themselves, unless they are to be aborted.
  void tell_others();
  void acknowledge(int worker);

  [[nodiscard]] std::vector<int> silent_ranks() const;
  /// Whether the error goes back to the programs; nothing while that is still open.
  [[nodiscard]] std::optional<bool> error_returns() const;

 private:
  void tell(int worker);

  const Roster& roster_;
  WorkerChannels& channels_;
  protocol::Failed failed_;
  bool aborts_;
  double patience_;
  double told_at_ = HUGE_VAL;
  double first_answer_at_ = HUGE_VAL;  ///< Until then nobody waits for the silent ones.
  std::vector<bool> told_;
  std::vector<bool> silent_;
};

}  // namespace prodstream::detail
