#pragma once

// What the library passes to a formula's GPU kernels.

#include "models/formula/gpu/layout.hpp"
#include "models/formula/math/power_sum.hpp"

namespace prodstream::detail::formula {

/// The rows are cut into chunks. A warp folds one of them for some of the states.
struct GpuTask {
  Slabs slabs;  ///< With the planes of Rows.
  std::int64_t rows;
  std::int64_t chunk_rows;
  int chunks;
  int states;
  bool with_prior;
  const double* parameters;  ///< State by state.
  double* integrals;         ///< The same.
  bool* unconverged;         ///< Set for a state with an integral that is.

  /// The folds write these, output by output and then state by state. A sum's three doubles are a
  /// row of terms.
  scalar::Accumulator* chunk_values;
  /// They set this for an output and state whose sum is not exact.
  bool* inexact;

  /// write_terms writes a row of one output for each state that is listed, with the prior last.
  int output;
  const int* listed;
  double* terms;

  [[nodiscard]] PRODSTREAM_ANYWHERE scalar::Accumulator* chunks_of(int an_output, int state) const {
    return chunk_values + (std::int64_t{an_output} * states + state) * chunks;
  }
};

/// The normalised merge of two products, whose exponents never wrap around.
struct MergeProducts {
  PRODSTREAM_ANYWHERE scalar::Accumulator operator()(const scalar::Accumulator& a,
                                                     const scalar::Accumulator& b) const {
    scalar::Accumulator value = scalar::combine<scalar::Product>(a, b);
    auto exponent = static_cast<std::int64_t>(value.exponent);
    saturate(value.hi, exponent);
    return {value.hi, value.lo, static_cast<std::uint64_t>(exponent)};
  }
};

}  // namespace prodstream::detail::formula
