#include "aggregator/control/call_barrier.hpp"

#include <array>
#include <utility>

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

constexpr std::array call_names{"called run_model", "opened a stream", "synced",
                                "closed the stream", "finished the job"};

}  // namespace

CallBarrier::CallBarrier(std::span<const int> ranks)
    : ranks_(ranks), calls_(ranks.size()), lost_(ranks.size()) {}

void CallBarrier::add(int worker, Call call) {
  if (!begun()) {
    first_rank_ = ranks_[worker];
    kind_ = call.index();
  } else if (call.index() != kind_) {
    fail("rank {} {} while rank {} {}; all workers must make the same calls", ranks_[worker],
         call_names.at(call.index()), first_rank_, call_names.at(kind_));
  }
  std::visit(
      [&](const auto& request) {
        if constexpr (requires { request.position; }) compare(ranks_[worker], request.position);
      },
      call);
  calls_[worker] = std::move(call);
  ++callers_;
}

void CallBarrier::compare(int rank, const protocol::Position& position) {
  if (position.pushed < 0) return;
  if (!position_) {
    position_ = position;
    position_rank_ = rank;
  } else if (position.pushed != position_->pushed || position.synced != position_->synced) {
    const bool pushed = position.pushed != position_->pushed;
    fail("rank {} {} after {} states, but rank {} after {}; all workers must push the same states",
         rank, call_names.at(kind_), pushed ? position.pushed : position.synced, position_rank_,
         pushed ? position_->pushed : position_->synced);
  } else if (position.parameter_digest != position_->parameter_digest) {
    parameters_differ_ = true;
    fail(
        "rank {} pushed other parameters than rank {}, so their rows are not of the same states, "
        "and those since the last sync are dropped. "
        "Draw the points on one rank and broadcast them, or give all ranks the same seed",
        rank, position_rank_);
  }
}

protocol::Position CallBarrier::agreed_position() const {
  return position_.value_or(protocol::Position{0});
}

void CallBarrier::require_none_past(std::int64_t states) const {
  if (!position_ || states <= position_->pushed) return;
  fail(
      "rank {} {} after {} states, but another has pushed {}; all workers must push the same "
      "states",
      position_rank_, call_names.at(kind_), position_->pushed, states);
}

void CallBarrier::lose(int worker) {
  lost_[worker] = true;
  ++lost_count_;
  if (std::exchange(calls_[worker], std::nullopt)) --callers_;
}

std::vector<int> CallBarrier::awaited_workers() const {
  std::vector<int> workers;
  for (int worker = 0; worker < std::ssize(calls_); ++worker) {
    if (!calls_[worker] && !lost_[worker]) workers.push_back(worker);
  }
  return workers;
}

}  // namespace prodstream::detail
