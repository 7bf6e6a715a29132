#pragma once

// The precompiled loops from which a CPU runs any plan. They need the default FloatEnvironment.

#include <array>
#include <cstdint>

#include "prodstream/formula/operation.hpp"

namespace prodstream::detail::formula {

/// The most values that one step takes. A few such blocks fit the first cache.
constexpr int block_size = 512;
/// Blocks are aligned to cache lines, and padded to a multiple of this.
constexpr int padding = 16;

constexpr int padded(std::int64_t count) {
  return static_cast<int>((count + padding - 1) / padding * padding);
}

/// Applies one primitive to blocks. `to` may be one of the operands.
using Loop = void(const double* a, const double* b, const double* c, const double* d, double* to,
                  int count);

/// Which of a branch's sides have rows, as bits.
enum Sides : unsigned { no_side = 0, inside_only = 1, outside_only = 2, both_sides = 3 };

/// For each row: its start, plus each covariate in turn times its coefficient.
struct PredictorTask {
  const double* start;
  const double* covariates;  ///< Blocks that lie `stride` doubles apart, as those of `to` do.
  const double* coefficients;
  std::int64_t coefficient_stride;  ///< From one state to the next.
  std::int64_t terms;
  std::int64_t stride;
  double* to;  ///< A block for each state.
};

/// The loops of one SIMD target.
struct Steps {
  static constexpr int predicted_states = 4;

  /// Bit i of `uniform` says that operand i is one number, not a block. Null if there is no such
  /// loop; there is one for none, and for a polynomial and a choice with only the fixed ones.
  ///
  /// A polynomial's second operand is its degree and then its coefficients, from the highest down.
  /// A select or a `usually` takes its Choice's test, inside, outside and limit.
  Loop* (*find)(symbolic::Operation operation, unsigned uniform);
  void (*fill)(double value, double* to, int count);
  /// Tests abs(test) < limit where `rows` is not 0, or everywhere if it is null.
  Sides (*survey)(const double* test, double limit, const double* rows, int count);
  /// Writes which of those rows are on one side.
  void (*mark)(const double* test, double limit, const double* rows, bool inside, double* to,
               int count);
  /// Copies each value to `yes` or `no`, as its truth says, and returns how many went to `yes`. It
  /// may write up to `padding` more values to both.
  int (*partition)(const double* truths, const double* values, int count, double* yes, double* no);
  void (*predict)(const PredictorTask& task, int states, int count);
};

/// Those of the widest SIMD that the processor has.
const Steps& best_steps();

}  // namespace prodstream::detail::formula
