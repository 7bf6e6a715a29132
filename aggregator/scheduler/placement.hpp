#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "aggregator/scheduler/min_tree.hpp"
#include "aggregator/scheduler/speed.hpp"

namespace prodstream::detail {

/// Knows how far each shard is and how fast its holders are, and says when a move pays.
/// Rates are in states of one shard a second.
class Placement {
 public:
  Placement(int shards, std::int64_t first_state, std::int64_t states);

  /// A holder is added and removed with the same rate, which is 0 until it is measured.
  void add_holder(int shard, double rate);
  void remove_holder(int shard, double rate);
  void set_position(int shard, std::int64_t first_open);
  void record_loading(double seconds);

  /// Brings the projections up to date with the measurements. It visits every shard if those have
  /// drifted, so it is for a periodic call.
  void refresh();

  /// A lagging shard that needs a worker of this rate more than `shard`, its own, does.
  [[nodiscard]] std::optional<int> needier_shard(int shard, double rate) const;

  /// A shard worth loading for a worker whose own has no open state below `limit`.
  [[nodiscard]] std::optional<int> shard_with_room(double rate, std::int64_t finished,
                                                   std::int64_t limit) const;

  [[nodiscard]] double rate(int shard) const { return shards_[shard].speed.rate(typical_rate_); }
  [[nodiscard]] double total_rate() const { return total_.rate(typical_rate_); }

  /// What to expect of an unmeasured worker; 0 while no worker is measured.
  [[nodiscard]] double typical_rate() const { return typical_rate_; }

  /// Seconds to switch shards.
  [[nodiscard]] double loading() const { return loading_; }

  /// Seconds that a worker stays after a move, unless it runs out of work.
  [[nodiscard]] double shortest_stay() const;

 private:
  struct Shard {
    std::int64_t position = 0;
    JointSpeed speed;
  };

  [[nodiscard]] double horizon() const;
  void project(int shard);

  std::int64_t states_;
  std::vector<Shard> shards_;
  JointSpeed total_;
  double measured_loading_ = 0;
  double loading_ = 0;
  double typical_rate_ = 0;
  MinTree<double> after_loading_;  ///< Where each shard will be when a newcomer has loaded it.
  MinTree<double> at_horizon_;     ///< Where each shard will be after horizon().
};

}  // namespace prodstream::detail
