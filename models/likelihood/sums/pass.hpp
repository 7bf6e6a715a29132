#pragma once

// One pass over the rows, which gives ln L and its derivatives as sums.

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

/// Each row gives some values, which are the plan's outputs. A sum adds up one of them, or the
/// product of two, so a regression's Hessian needs only two values for each covariate.
struct Pass {
  static constexpr int none = -1;

  struct Sum {
    int left;
    int right = none;
    auto operator<=>(const Sum&) const = default;
  };
  struct Total {
    int sum;    ///< Equal terms share one.
    int prior;  ///< Its place among the outputs of Plan::state.
  };

  formula::Plan plan;
  int values = 0;  ///< The plan may have further outputs, for their priors.
  std::vector<Sum> sums = {};
  std::vector<Total> totals = {};  ///< ln L, the gradient, and the matrix's lower triangle by rows.

  [[nodiscard]] std::size_t state_width() const { return plan.state.outputs.size(); }
  /// In instructions, roughly.
  [[nodiscard]] std::int64_t cost_of_a_row() const {
    return plan.factor.cost + 8 * std::ssize(sums);
  }
};

/// What 0 times infinity gives in a row's derivatives. At t = 0, (t / s)^0.8 has an infinite slope
/// in its base, but the base has none in s. Looking for such zeros takes time.
enum class Zeros : std::uint8_t { plain, absorbing };

Pass make_pass(const Density& density, Depth depth, Zeros zeros = Zeros::plain);

}  // namespace prodstream::detail::likelihood
