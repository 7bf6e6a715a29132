#include "aggregator/scheduler/placement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace prodstream::detail {
namespace {

constexpr double loads_a_stay = 50;     // So moves made by choice cost at most 2%.
constexpr double shortest_horizon = 1;  // Seconds.
constexpr double loading_weight = 0.25;

bool drifted(double used, double measured) { return std::abs(measured - used) > 0.2 * used; }

}  // namespace

Placement::Placement(int shards, std::int64_t first_state, std::int64_t states)
    : states_(states),
      shards_(shards, Shard{.position = first_state}),
      after_loading_(shards, static_cast<double>(first_state)),
      at_horizon_(shards, static_cast<double>(first_state)) {}

void Placement::add_holder(int shard, double rate) {
  shards_[shard].speed.add(rate);
  total_.add(rate);
  project(shard);
}

void Placement::remove_holder(int shard, double rate) {
  shards_[shard].speed.remove(rate);
  total_.remove(rate);
  project(shard);
}

void Placement::set_position(int shard, std::int64_t first_open) {
  if (shards_[shard].position == first_open) return;
  shards_[shard].position = first_open;
  project(shard);
}

void Placement::record_loading(double seconds) {
  measured_loading_ += (measured_loading_ > 0 ? loading_weight : 1) * (seconds - measured_loading_);
}

void Placement::refresh() {
  const double mean_rate = total_.mean_rate() > 0 ? total_.mean_rate() : typical_rate_;
  if (!drifted(loading_, measured_loading_) && !drifted(typical_rate_, mean_rate)) return;
  loading_ = measured_loading_;
  typical_rate_ = mean_rate;
  for (int shard = 0; shard < std::ssize(shards_); ++shard) project(shard);
}

std::optional<int> Placement::needier_shard(int shard, double rate) const {
  const int lagging = at_horizon_.least_index();
  if (lagging == shard || after_loading_.key(lagging) >= static_cast<double>(states_)) return {};
  const double without_worker = at_horizon_.key(shard) - rate * horizon();
  const double margin = rate / 2 * horizon();
  if (at_horizon_.least_key() + margin >= without_worker) return {};
  return lagging;
}

std::optional<int> Placement::shard_with_room(double rate, std::int64_t finished,
                                              std::int64_t limit) const {
  // While the window moves, waiting may bring more work than a load would. Half of the window is
  // always enough, so the shard that holds everything up gets a worker however costly the load is.
  const double enough =
      limit == states_ ? 0 : std::min(rate * loading_, static_cast<double>(limit - finished) / 2);
  if (static_cast<double>(limit) - after_loading_.least_key() <= enough) return {};
  return after_loading_.least_index();
}

double Placement::shortest_stay() const { return loads_a_stay * loading_; }

double Placement::horizon() const { return std::max(shortest_horizon, 2 * shortest_stay()); }

void Placement::project(int shard) {
  const std::int64_t position = shards_[shard].position;
  const double from =
      position < states_ ? static_cast<double>(position) : std::numeric_limits<double>::infinity();
  after_loading_.set(shard, from + rate(shard) * loading_);
  at_horizon_.set(shard, from + rate(shard) * horizon());
}

}  // namespace prodstream::detail
