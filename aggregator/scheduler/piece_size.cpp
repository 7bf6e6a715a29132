// How much work a worker gets at a time. Pieces are sized in seconds, so that fast and slow workers
// return them equally soon.

#include <algorithm>
#include <cmath>

#include "aggregator/scheduler/scheduler.hpp"
#include "common/gpu_states.hpp"

namespace prodstream::detail {
namespace {

constexpr double longest_piece_seconds = 0.25;

// Longer than a round trip, which the second piece in flight then hides.
constexpr double shortest_piece_seconds = 0.004;

// A GPU does the work of hundreds of cores, and must not run dry when one of them is late.
constexpr double shortest_gpu_piece_seconds = 0.016;

// Over all workers: pieces do not shrink further than this allows.
constexpr double most_pieces_a_second = 200'000;

// A worker that turns twenty times slower still returns both of its pieces before the run ends.
constexpr double pieces_to_the_end = 40;
// A lone worker's pieces shrink only so that little is left to store at the end.
constexpr double lone_pieces_to_the_end = 4;

// Until a GPU has started and been measured, the time left seems far longer than it is.
constexpr double pieces_since_the_start = 16;

// Two in flight, and time to notice a late one and have it done again before the window is full.
constexpr double pieces_a_window = 8;
constexpr double fewest_pieces_a_window = 4;

// Released work is urgent, and may have been late because it is costly, so several workers share
// it.
constexpr double released_share = 0.25;

// A guess for a first piece, when no worker has answered yet.
constexpr double unknown_piece_seconds = 1;

/// The length of piece below which messages cost too much.
double floor_seconds(const Scheduler::Plan& plan) {
  return std::max(shortest_piece_seconds, plan.workers / most_pieces_a_second);
}

}  // namespace

std::int64_t Scheduler::first_piece_size(const Worker& worker) const {
  return std::clamp<std::int64_t>(worker.hints.first_piece, 1, plan_.largest_piece);
}

std::int64_t Scheduler::piece_size(const Worker& worker) const {
  if (worker.speed.rate() == 0) return first_piece_size(worker);
  const double left = seconds_left();
  const double pieces = plan_.workers > 1 ? pieces_to_the_end : lone_pieces_to_the_end;
  double paced = std::min(left / pieces, longest_piece_seconds);
  if (has_gpu_) paced = std::min(paced, age_ / pieces_since_the_start);
  // The last few pieces may be shorter than the floor: they add few messages, and even out the end.
  const double usual =
      std::max(floor_seconds(plan_), worker.hints.uses_gpu ? shortest_gpu_piece_seconds : 0);
  const double floor = std::clamp(left / 2, usual / 4, usual);
  const double seconds = std::max(paced, floor);
  const double states =
      std::min({worker.speed.rate() * std::min(seconds, window_seconds(worker)),
                worker.speed.trusted_states(), static_cast<double>(plan_.states)});
  const ShardProgress& shard = shards_[worker.shard];
  const double share = shard.first_open() < shard.first_fresh() ? released_share : 1;
  std::int64_t size = std::llround(states * share);
  if (worker.hints.uses_gpu && size > in_whole_warps(1) / 2) size = in_whole_warps(size);
  return std::clamp<std::int64_t>(size, 1, plan_.largest_piece);
}

bool Scheduler::wants_piece(const Worker& worker) const {
  if (worker.held.empty()) return true;
  if (std::ssize(worker.held) == pieces_in_flight) return false;
  const double rate = worker.speed.rate();
  const std::int64_t first_piece = worker.hints.first_piece;
  if (rate == 0) return first_piece > 1 && fresh_work_ > first_work_ - first_piece;
  // A second piece hides the latency, but ties work to this worker that another may reach sooner.
  const HeldPiece& piece = worker.held.front();
  const double seconds = expected_seconds(worker, piece);
  const double others_work = (placement_.total_rate() - rate) * seconds;
  return !piece.released && others_work < static_cast<double>(fresh_work_) &&
         seconds < 2 * std::min(longest_piece_seconds, window_seconds(worker));
}

double Scheduler::expected_seconds(const Worker& worker, const HeldPiece& piece) const {
  const double rate = worker.speed.rate() > 0 ? worker.speed.rate() : placement_.typical_rate();
  const auto first_states = static_cast<double>(first_piece_size(worker));
  const double state_seconds = rate > 0 ? 1 / rate : unknown_piece_seconds / first_states;
  return (piece.loads ? placement_.loading() : 0) +
         static_cast<double>(piece.range.size()) * state_seconds;
}

double Scheduler::seconds_left() const {
  const double rate = placement_.total_rate();
  return rate > 0 ? static_cast<double>(fresh_work_) / rate : 0;
}

/// The longest piece with which the holders of the worker's shard do not fill the window.
double Scheduler::window_seconds(const Worker& worker) const {
  const double rate = placement_.rate(worker.shard);
  if (limit_ == plan_.states || rate == 0) return std::numeric_limits<double>::infinity();
  const double whole = static_cast<double>(plan_.window) / rate;
  return std::clamp(floor_seconds(plan_), whole / pieces_a_window, whole / fewest_pieces_a_window);
}

}  // namespace prodstream::detail
