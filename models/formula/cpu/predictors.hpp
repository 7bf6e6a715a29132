#pragma once

#include <span>
#include <vector>

#include "models/formula/cpu/blocks.hpp"

namespace prodstream::detail::formula {

/// A regression's linear predictors on a block of rows, for a few states at a time. On a grid,
/// neighbouring states agree on their first coefficients, so those terms are added only once.
class Predictors {
 public:
  static constexpr int group_states = Steps::predicted_states;

  /// `terms` counts the intercept.
  Predictors(int terms, int parameters);

  /// `parameters` holds them state by state, and must stay valid.
  void take_states(const double* parameters, std::int64_t states);
  void take_rows(std::span<const double* const> covariates, std::int64_t first, std::int64_t count);
  /// Ask for the states in order, from 0 on for each block of rows.
  const double* of_state(std::int64_t state);

 private:
  struct Sharing {
    std::int64_t terms;
    bool as_before;  ///< Whether the group before it shares the very same ones.
  };

  const Steps& steps_ = best_steps();
  int terms_;
  int parameter_count_;
  Blocks covariates_;  ///< The intercept's ones come first.
  Blocks starts_;      ///< Zeros, and the sum of the shared terms.
  Blocks predictors_;
  const double* parameters_ = nullptr;
  std::int64_t states_ = 0;
  int rows_ = 0;
  std::vector<Sharing> sharings_;  ///< One for each group of states.
};

}  // namespace prodstream::detail::formula
