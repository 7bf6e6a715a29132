#pragma once

// One pass over the rows, which gives ln L and its derivatives as a plan's outputs.

#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::likelihood {

/// Each row's density, and what multiplies its logarithm.
struct Density {
  formula::Formula formula;  ///< Its one output is a product or a log_product.
  std::optional<int> count_column = {};
  std::optional<int> weight_column = {};

  [[nodiscard]] bool has_integrals() const;
  /// Whether a parameter decides a branch, where the derivatives may jump.
  [[nodiscard]] bool has_kinks() const;
};

/// What a pass gives beside ln L. The last two give the gradient and a matrix.
enum class Depth : std::uint8_t {
  value,
  gradient,
  hessian,
  scatter,  ///< The gradient's covariance, which is the middle of the sandwich.
};

/// Its sums are ln L, the gradient, and the matrix's lower triangle, row by row.
struct Pass {
  formula::Plan plan;
  std::vector<int> outputs;  ///< The plan's output for each sum. Equal sums share one.
};

Pass make_pass(const Density& density, Depth depth);

}  // namespace prodstream::detail::likelihood
