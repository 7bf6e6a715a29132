#pragma once

#include "models/formula/cpu/predictors.hpp"
#include "models/formula/cpu/state_values.hpp"
#include "models/formula/math/power_sum.hpp"
#include "models/formula/results.hpp"
#include "models/formula/rows.hpp"

namespace prodstream::detail::formula {

/// One thread's work: it computes a plan's factors a block of rows at a time, and folds each block
/// while it is in cache.
class BlockFold {
 public:
  static constexpr std::int64_t most_states = 256;

  explicit BlockFold(const Plan& plan);

  /// Writes the states' partials. Returns the first with an integral that did not converge.
  std::optional<std::int64_t> fold(const Rows& rows, const double* parameters, std::int64_t states,
                                   const Destinations& out);

 private:
  /// The states whose factors are folded together.
  static constexpr std::int64_t group_states = 8;

  void fold_block(std::int64_t rows, std::int64_t states, const Destinations& out);
  void compute_factors(std::int64_t rows, std::int64_t state);
  void finish(std::size_t output, bool with_prior, std::int64_t states, Partials out);

  const Plan& plan_;
  StateValues state_values_;
  Interpreter interpreter_;
  Blocks planes_;
  std::optional<Predictors> predictors_;
  std::size_t predictor_input_ = 0;
  Blocks factors_;                   ///< A group for each output.
  std::vector<PowerSum> exponents_;  ///< most_states for each output.
  PartialsRoom more_;
};

}  // namespace prodstream::detail::formula
