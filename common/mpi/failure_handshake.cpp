#include "common/mpi/failure_handshake.hpp"

#include <algorithm>

#include "common/clock.hpp"

namespace prodstream::detail {

FailureHandshake::FailureHandshake(const Roster& roster, WorkerChannels& channels,
                                   std::string cause, Others others, double patience)
    : roster_(roster),
      channels_(channels),
      failed_{std::move(cause)},
      aborts_(others == Others::are_aborted),
      patience_(others == Others::are_in_this_call ? patience : answer_seconds),
      told_(roster.workers().size(), false),
      silent_(roster.workers().size(), true) {}

void FailureHandshake::tell(int worker) {
  if (!told_[worker]) channels_.reply(worker, failed_);
  told_[worker] = true;
}

void FailureHandshake::report(int worker, Others others) {
  tell(worker);
  aborts_ = aborts_ || others == Others::are_aborted;
}

void FailureHandshake::tell_others() {
  if (aborts_ || told_at_ != HUGE_VAL) return;
  told_at_ = now();
  for (int worker = 0; worker < std::ssize(told_); ++worker) tell(worker);
}

void FailureHandshake::acknowledge(int worker) {
  silent_[worker] = false;
  first_answer_at_ = std::min(first_answer_at_, now());
}

std::vector<int> FailureHandshake::silent_ranks() const {
  std::vector<int> ranks;
  for (std::size_t worker = 0; worker < silent_.size(); ++worker) {
    if (silent_[worker]) ranks.push_back(roster_.workers()[worker]);
  }
  return ranks;
}

std::optional<bool> FailureHandshake::error_returns() const {
  if (aborts_) return false;
  if (std::ranges::find(silent_, true) == silent_.end()) return true;
  return now() > std::max(told_at_, first_answer_at_) + patience_ ? std::optional(false)
                                                                  : std::nullopt;
}

}  // namespace prodstream::detail
