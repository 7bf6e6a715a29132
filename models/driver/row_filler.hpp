#pragma once

#include <hwy/aligned_allocator.h>

#include "models/driver/lending_model.hpp"

namespace prodstream::detail {

/// The rows that a model fills, where it makes none of its own.
class RowFiller {
 public:
  /// There is room for `states` rows of `width` factors.
  RowFiller(Model& model, std::int64_t states, std::int64_t width);

  /// Fills `batch`, whose states and parameters are set. `widths` has one for each output. A
  /// factor that the model does not write is NaN.
  Factors fill(const Shard& shard, std::span<const std::int64_t> widths, Batch batch,
               bool with_priors);

 private:
  Model& model_;
  bool blanks_;
  double no_prior_;
  hwy::AlignedFreeUniquePtr<double[]> rows_;
  std::vector<Source> outputs_;
  std::vector<double> priors_;
  std::vector<std::int64_t> powers_;
};

}  // namespace prodstream::detail
