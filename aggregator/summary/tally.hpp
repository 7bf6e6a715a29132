#pragma once

#include "aggregator/store/stored_stream.hpp"
#include "kernels/survey.hpp"
#include "prodstream/summary.hpp"

namespace prodstream::detail {

/// Builds a stream's Summary from its first output. It does not depend on how the states are cut
/// into chunks.
class Tally {
 public:
  explicit Tally(const StreamInfo& info) : info_(info) {}

  /// It reads no log_abs that follows from a mantissa and an exponent.
  void add(const Chunk& chunk);
  [[nodiscard]] Summary summary() const;
  [[nodiscard]] std::int64_t nans() const { return summary_.nans; }
  /// The first state whose product is negative, or -1.
  [[nodiscard]] std::int64_t negative_state() const { return negative_state_; }

 private:
  void find_negative(const Chunk& chunk);
  void keep_best(const Chunk& chunk, std::int64_t index);

  const StreamInfo& info_;
  Summary summary_;  ///< Its total covers only the results that total_ leaves out.
  kernels::RunningTotal total_;
  std::int64_t negative_state_ = -1;
};

}  // namespace prodstream::detail
