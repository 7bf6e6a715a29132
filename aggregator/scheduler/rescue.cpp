// When work that one worker holds is opened to the others. The holder keeps its piece, and whoever
// answers first counts.

#include <algorithm>
#include <cmath>

#include "aggregator/scheduler/scheduler.hpp"

namespace prodstream::detail {
namespace {

// A rescue visits every worker and may visit every shard, so it is rarer when those are many.
constexpr double shortest_period = 1e-3;
constexpr double period_a_visit = 1e-6;

/// A piece is overdue after `factor` times its expected time, plus `seconds`.
struct Patience {
  double factor;
  double seconds;
};
constexpr Patience while_others_wait{.factor = 1.25, .seconds = 0.01};
constexpr Patience while_others_work{.factor = 8, .seconds = 2};

constexpr int most_doublings = 5;
constexpr double clearly_sooner = 1.5;

}  // namespace

void Scheduler::rescue(double now) {
  const double visits = static_cast<double>(plan_.workers) + plan_.shards;
  next_rescue_ = now + std::max(shortest_period, period_a_visit * visits);
  placement_.refresh();

  const auto idle = idle_.fastest();
  for (Worker& worker : workers_) {
    if (worker.held.empty() || worker.presence != Presence::present) continue;
    const HeldPiece& oldest = worker.held.front();
    if (is_overdue(worker, will_fill_window(oldest) || (idle && holds_others_up(oldest)), now)) {
      set_presence(worker, Presence::overdue);
      ++worker.held.front().range.timeouts;
      for (HeldPiece& piece : worker.held) release(piece);
      call_reserves();
    } else if (idle) {
      release_if_slower(worker, workers_[*idle], now);
    }
  }
}

bool Scheduler::is_overdue(const Worker& worker, bool others_wait, double now) const {
  const HeldPiece& piece = worker.held.front();
  const Patience patience = others_wait ? while_others_wait : while_others_work;
  const double allowed = patience.factor * expected_seconds(worker, piece) + patience.seconds;
  // Doubling keeps a state that is slow for everyone from drawing in every worker.
  return now - worker.started > std::ldexp(allowed, std::min(piece.range.timeouts, most_doublings));
}

void Scheduler::release_if_slower(Worker& worker, const Worker& idle, double now) {
  if (worker.speed.rate() == 0 || idle.speed.rate() <= clearly_sooner * worker.speed.rate()) return;
  double due = worker.started;
  for (HeldPiece& piece : worker.held) {
    due += expected_seconds(worker, piece);
    // A long piece would be shared out, so the time for one share is what counts.
    const HeldPiece share{.range = {.end = std::min(piece.range.size(), piece_size(idle))},
                          .loads = idle.shard != piece.shard};
    const double sooner =
        clearly_sooner * expected_seconds(idle, share) + while_others_wait.seconds;
    if (due - now > sooner && holds_others_up(piece)) release(piece);
  }
}

/// Idle workers wait for any piece at the end of the run, and before that for the oldest ones.
bool Scheduler::holds_others_up(const HeldPiece& piece) const {
  return limit_ == plan_.states || piece.range.first - retired_ <= plan_.window / 2;
}

/// The other holders of the piece's shard are so far ahead that they will soon wait for it.
bool Scheduler::will_fill_window(const HeldPiece& piece) const {
  return shards_[piece.shard].first_fresh() - piece.range.first > plan_.window / 2;
}

void Scheduler::release(HeldPiece& piece) {
  if (piece.released) return;
  piece.released = true;
  ShardProgress& shard = shards_[piece.shard];
  shard.release(piece.range);
  placement_.set_position(piece.shard, shard.first_open());
  opened_.push_back(piece.shard);
}

}  // namespace prodstream::detail
