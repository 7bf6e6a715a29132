#pragma once

#include <functional>
#include <vector>

#include "prodstream/rounds.hpp"

namespace prodstream::detail {

/// The first worker's checks of a served function. It has a few points evaluated again: alone, to
/// compare them with their batch, and at the end, to see whether the function has changed. Those
/// come from the 1st, 4th, 16th call and so on, so a costly function pays little for them.
class ServeAudit {
 public:
  /// One point that was evaluated alone. There is a result for each output.
  struct Sample {
    std::vector<double> point;
    std::vector<Result> results = {};
    std::vector<Result> own_results = {};  ///< Of the first worker's rows.
    std::int64_t own_factors = 0;
    int bits = 0;  ///< As significant_bits() gives them.
  };
  /// If the point is the `latest`, it has just been evaluated alone.
  using Evaluate = std::function<Sample(std::span<const double> point, bool latest)>;

  ServeAudit(const RoundOptions& options, int workers, Evaluate evaluate);

  /// Counts a call, and returns whether it is to be checked. `results` lie output by output.
  bool due(const Points& points, std::span<const Result> results);

  enum class Finding {
    sound,
    mixes,            ///< It is right only point by point.
    mixed_all_along,  ///< The same, and earlier batches went unchecked.
  };
  Finding check(const Points& points, std::span<const Result> results);

  /// Whether a sampled point's result has changed by just as much as the first worker's part of it.
  bool changed_on_first_worker();

 private:
  /// For each output, how far the sample is from a result of it, over what is tolerated.
  [[nodiscard]] std::vector<double> excess(const Sample& sample, std::span<const Result> results,
                                           std::int64_t index) const;
  void keep(const Sample& sample);

  std::vector<Op> ops_;
  int workers_;
  Evaluate evaluate_;
  std::vector<Sample> samples_;  ///< The first, and the latest few.
  std::int64_t calls_ = 0;
  std::int64_t next_sampled_call_ = 1;
  std::int64_t batches_ = 0;
  std::int64_t batches_checked_ = 0;
  int spoiled_batches_ = 0;
  bool checks_batches_ = true;
};

}  // namespace prodstream::detail
