#pragma once

#include <hwy/aligned_allocator.h>

#include "models/driver/evaluator.hpp"

namespace prodstream::detail {

/// Evaluates a Model, which fills the rows that it is given.
class FillingEvaluator final : public Evaluator {
 public:
  FillingEvaluator(Model& model, const ScanContext& scan);

  [[nodiscard]] bool takes_any_states() const override { return false; }

 private:
  void load_model() override { model_.load(shard_); }
  void evaluate(Range range, const double* parameters, const Ring& to) override;
  void evaluate_and_drop(std::span<const std::int64_t> states, const double* parameters) override;
  void evaluate_slices(Range range, const double* parameters, const Ring& to);
  /// `widths` has one for each output. A factor that the model does not write is NaN.
  Factors fill(const Shard& rows, std::span<const std::int64_t> widths, Range range,
               const double* parameters, bool with_priors);

  Model& model_;
  bool blanks_;
  double no_prior_;
  bool sliced_ = false;  ///< See Model::takes_slices().
  Shard slice_;
  OwnedRing slice_partials_;
  hwy::AlignedFreeUniquePtr<double[]> rows_;
  std::vector<Source> outputs_;
  std::vector<double> priors_;
  std::vector<std::int64_t> powers_of_two_;
};

}  // namespace prodstream::detail
