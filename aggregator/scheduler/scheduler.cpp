#include "aggregator/scheduler/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

// The limit follows the window in steps, or a full window would be handed out in crumbs.
constexpr std::int64_t steps_a_window = 16;

// Positions are projected in doubles, which tell states apart up to here.
constexpr std::int64_t most_states = std::int64_t{1} << 53;

Scheduler::Plan checked(const Scheduler::Plan& plan) {
  if (plan.workers < 1 || plan.shards < 1 || plan.window < 1 || plan.largest_piece < 1) {
    fail(
        "cannot schedule: workers ({}), shards ({}), window ({}) and largest piece ({}) must "
        "each be at least 1",
        plan.workers, plan.shards, plan.window, plan.largest_piece);
  }
  if (plan.first_state < 0 || plan.first_state > plan.states) {
    fail("cannot start at state {} of {}", plan.first_state, plan.states);
  }
  const std::int64_t most =
      std::min(most_states, std::numeric_limits<std::int64_t>::max() / plan.shards);
  if (plan.states > most) {
    fail("cannot schedule {} states: the limit with {} shards is {}", plan.states, plan.shards,
         most);
  }
  return plan;
}

}  // namespace

Scheduler::Scheduler(const Plan& plan)
    : plan_(checked(plan)),
      workers_(plan.workers),
      finished_(plan.shards, plan.first_state),
      placement_(plan.shards, plan.first_state, plan.states),
      idle_(&memory_),
      retired_(plan.first_state),
      limit_(plan.first_state),
      fresh_work_((plan.states - plan.first_state) * plan.shards) {
  shards_.reserve(plan.shards);
  for (int shard = 0; shard < plan.shards; ++shard) shards_.emplace_back(retired_, &memory_);
  for (int id = 0; id < plan.workers; ++id) {
    workers_[id].shard = id % plan.shards;
    placement_.add_holder(workers_[id].shard, 0);
    answered_.push_back(id);
    if (id < std::ssize(plan.hints)) workers_[id].hints = plan.hints[id];
    has_gpu_ |= workers_[id].hints.uses_gpu;
    first_work_ += workers_[id].hints.first_piece;
    if (workers_[id].hints.first_piece > 0) continue;
    set_presence(workers_[id], Presence::reserve);
    reserves_.push_back(id);
  }
}

void Scheduler::assign(double now, std::vector<Piece>& pieces) {
  if (!began_) began_ = now;
  age_ = now - *began_;
  advance_limit();
  if (now >= next_rescue_) rescue(now);

  // Workers that have the shard already come before those that would have to load it.
  while (!opened_.empty()) {
    const int shard = opened_.back();
    opened_.pop_back();
    while (has_room(shard)) {
      const auto id = idle_.fastest(shard);
      if (!id || !wake(*id, now, pieces)) break;
    }
  }
  for (const int id : answered_) feed(id, now, pieces);
  answered_.clear();
  for (auto id = idle_.fastest(); id && wake(*id, now, pieces);) id = idle_.fastest();
}

void Scheduler::complete(int id, const PieceTimes& times, double now) {
  Worker& worker = checked_worker(id);
  if (worker.presence == Presence::lost) return;
  if (worker.held.empty()) fail("worker {} returned a piece, but holds none", id);
  if (!std::isfinite(times.loading + times.computing)) {
    fail("worker {} reported {} s of loading and {} s of computing", id, times.loading,
         times.computing);
  }
  const HeldPiece piece = worker.held.front();
  worker.held.erase(worker.held.begin());
  worker.started = now;

  ShardProgress& shard = shards_[piece.shard];
  shard.complete(piece.range);
  finished_.set(piece.shard, shard.finished());
  placement_.set_position(piece.shard, shard.first_open());

  // Stepping out and in again replaces the worker's rate in its shard's speed.
  set_presence(worker, Presence::overdue);
  worker.speed.record(piece.range.size(), times.computing);
  set_presence(worker, Presence::present);
  if (times.loading > 0) placement_.record_loading(times.loading);
  if (placement_.typical_rate() == 0) placement_.refresh();
  answered_.push_back(id);
}

void Scheduler::lose(int id) {
  Worker& worker = checked_worker(id);
  idle_.remove(id, worker.shard, worker.speed.rate());
  set_presence(worker, Presence::lost);
  for (HeldPiece& piece : worker.held) release(piece);
  worker.held.clear();
  if (worker.hints.first_piece > 0) call_reserves();
}

void Scheduler::call_reserves() {
  for (const int id : std::exchange(reserves_, {})) {
    if (workers_[id].presence != Presence::reserve) continue;
    set_presence(workers_[id], Presence::present);
    answered_.push_back(id);
  }
}

void Scheduler::retire(std::int64_t state) {
  if (state > finished()) fail("cannot retire {} states: only {} are finished", state, finished());
  retired_ = std::max(retired_, state);
}

std::vector<int> Scheduler::awaited_workers() const {
  const std::int64_t state = finished();
  const auto awaited = [&](const HeldPiece& piece) {
    return shards_[piece.shard].finished() == state && piece.range.first <= state &&
           state < piece.range.end;
  };
  std::vector<int> ids;
  for (int id = 0; id < plan_.workers; ++id) {
    if (std::ranges::any_of(workers_[id].held, awaited)) ids.push_back(id);
  }
  return ids;
}

Scheduler::Worker& Scheduler::checked_worker(int id) {
  if (id < 0 || id >= plan_.workers) fail("there is no worker {} among {}", id, plan_.workers);
  return workers_[id];
}

void Scheduler::advance_limit() {
  const std::int64_t limit = retired_ + std::min(plan_.window, plan_.states - retired_);
  if (limit == limit_) return;
  const bool small_step = limit - limit_ < plan_.window / steps_a_window;
  if (small_step && limit < plan_.states && finished() < limit_) return;
  limit_ = limit;
  if (!idle_.fastest()) return;
  for (int shard = 0; shard < plan_.shards; ++shard) opened_.push_back(shard);
}

void Scheduler::feed(int id, double now, std::vector<Piece>& pieces) {
  const Worker& worker = workers_[id];
  if (worker.presence != Presence::present) return;
  // A worker that answered twice is fed twice, and may have become idle the first time.
  if (worker.held.empty()) idle_.remove(id, worker.shard, worker.speed.rate());
  while (wants_piece(worker)) {
    const auto shard = choose_shard(worker, now);
    if (!shard) break;
    hand_out(id, *shard, now, pieces);
  }
  if (worker.held.empty()) idle_.add(id, worker.shard, worker.speed.rate());
}

bool Scheduler::wake(int id, double now, std::vector<Piece>& pieces) {
  if (!choose_shard(workers_[id], now)) return false;
  feed(id, now, pieces);
  return true;
}

std::optional<int> Scheduler::choose_shard(const Worker& worker, double now) const {
  const double rate = worker.speed.rate();
  if (!has_room(worker.shard)) return placement_.shard_with_room(rate, finished(), limit_);
  if (rate > 0 && now >= worker.stays_until) {
    const auto needier = placement_.needier_shard(worker.shard, rate);
    if (needier && has_room(*needier)) return needier;
  }
  return worker.shard;
}

void Scheduler::hand_out(int id, int shard, double now, std::vector<Piece>& pieces) {
  Worker& worker = workers_[id];
  const bool moves = shard != worker.shard;
  if (moves) {
    placement_.remove_holder(worker.shard, worker.speed.rate());
    placement_.add_holder(shard, worker.speed.rate());
    worker.shard = shard;
    worker.stays_until = now + placement_.shortest_stay();
  }
  ShardProgress& progress = shards_[shard];
  const std::int64_t first_fresh = progress.first_fresh();
  const StateRange range =
      progress.take(std::min(piece_size(worker), limit_ - progress.first_open()));
  fresh_work_ -= progress.first_fresh() - first_fresh;
  placement_.set_position(shard, progress.first_open());

  if (worker.held.empty()) worker.started = now;
  worker.held.push_back({.shard = shard, .range = range, .loads = moves || !worker.has_loaded});
  worker.has_loaded = true;
  pieces.push_back(
      {.worker = id, .shard = shard, .first_state = range.first, .states = range.size()});
}

void Scheduler::set_presence(Worker& worker, Presence presence) {
  if (worker.presence == Presence::present)
    placement_.remove_holder(worker.shard, worker.speed.rate());
  worker.presence = presence;
  if (presence == Presence::present) placement_.add_holder(worker.shard, worker.speed.rate());
}

}  // namespace prodstream::detail
