#pragma once

// What a model's worker finds when it audits a state, and how two findings are compared.

#include <vector>

#include "common/stream_info.hpp"

namespace prodstream::detail {

/// One output of one state. Of rows that were folded on a GPU, only the result is known.
struct Sample {
  Result result;
  double magnitude = 0;  ///< The sum of the terms' magnitudes, unless they are multiplied.
  /// The same sum with each magnitude capped at their upper quartile, so that a few huge terms
  /// cannot hide a change in the others. It is NaN if it is not known.
  double bulk = 0;
  int bits = 0;                ///< See significant_bits().
  std::int64_t negatives = 0;  ///< Among a product's factors.

  /// Updates all members but `result` with more of the state's factors.
  void add_factors(Op op, std::span<const double> factors);
  /// Takes in the same output of another shard.
  void add_shard(Op op, const Sample& other);
};

struct Finding {
  std::int64_t state = 0;
  std::vector<Sample> outputs;
};

/// Compares findings of one function, by all that is known of its factors' type and size.
class FindingComparer {
 public:
  explicit FindingComparer(const StreamInfo& info);

  /// Give it each finding before that is compared.
  void see(const Finding& finding);

  [[nodiscard]] int bits(std::size_t output) const { return outputs_[output].bits; }
  /// As detail::distance(), or that of the bulks if it is greater.
  [[nodiscard]] double distance(std::size_t output, const Finding& a, const Finding& b) const;
  /// Such as "output 'fit' of state 7".
  [[nodiscard]] std::string name(std::size_t output, std::int64_t state) const;
  /// The result as people read it: a log_product's logarithm, or else its value.
  [[nodiscard]] std::string text(std::size_t output, const Result& result) const;

 private:
  struct Output : OutputInfo {
    int bits = 0;
    /// The first that were not 0. A sum's terms may be mere rounding errors in other states.
    double magnitude = 0;
    double bulk = 0;
  };

  std::vector<Output> outputs_;
};

}  // namespace prodstream::detail
