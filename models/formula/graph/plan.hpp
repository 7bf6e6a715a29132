#pragma once

// How a formula is computed. Every device follows the same plan, and so gives the same bits.

#include "models/formula/graph/formula.hpp"
#include "models/formula/graph/program.hpp"
#include "models/formula/math/base.hpp"

namespace prodstream::detail::formula {

struct Plan {
  /// Each factor is mantissa * base^exponent.
  struct Output {
    Op op;
    Base base;  ///< If it is two, the prior has no exponent.
    bool has_prior;
    int mantissa;  ///< Its place among the outputs of `factor`. An exponent follows it.
  };

  /// An integral, or a sum at steps.
  struct Integral {
    NodeId node;
    /// Once a state, as `state` is. It gives the uniform inputs of `integrand` and of `stepped`,
    /// the two limits, and then the points.
    Program setup;
    Program integrand;
    std::optional<Program> stepped;
  };

  Graph graph;  ///< The programs use only its primitives.
  int parameters = 0;
  int coefficients = 0;  ///< Those of the predictor, with the intercept; 0 if there is none.
  std::vector<Output> outputs;

  std::vector<Integral> integrals;  ///< Each may read those before it.
  /// Once a state, from parameters and integrals. It gives the uniform inputs of `factor`, and then
  /// each output's prior, as a mantissa and an exponent.
  Program state;
  /// Once a row, from columns. It gives those of the planes that are not columns themselves.
  Program row;
  /// For each state and row. It gives each output's mantissa, and its exponent if it has a base.
  Program factor;
  /// The varying inputs of `factor`, without the predictor.
  std::vector<NodeId> planes;

  [[nodiscard]] int prior_of(std::size_t output) const {
    return static_cast<int>(factor.uniform.size() + 2 * output);
  }
  /// In instructions, roughly, with the fold.
  [[nodiscard]] std::int64_t cost_of_a_factor() const;
  [[nodiscard]] std::int64_t cost_of_a_state() const;
  [[nodiscard]] int integral_number(NodeId node) const;
  /// How `factor` sees a node.
  [[nodiscard]] NodeRole role_in_factor(NodeId node) const;
};

/// What becomes of values that depend on a row alone. Keeping them takes memory for each row.
enum class RowValues : std::uint8_t { kept, recomputed };

Plan make_plan(Formula formula, RowValues row_values = RowValues::kept);

}  // namespace prodstream::detail::formula
