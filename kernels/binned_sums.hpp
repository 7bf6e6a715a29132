#pragma once

#include <span>

#include "common/number/binned_sum.hpp"

namespace prodstream::detail::kernels {

/// The exact products left[i] * right[i], or left[i] if `right` is null.
struct Products {
  const double* left;
  const double* right;
  const double* ahead;  ///< As many values are brought into the cache from here meanwhile.
};

/// Adds `count` terms, at most BinnedSum::Run::most_terms, to each sum. It needs the default
/// FloatEnvironment.
void add_binned(std::span<const Products> terms, int count, BinnedSum* sums);

}  // namespace prodstream::detail::kernels
