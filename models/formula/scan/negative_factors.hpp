#pragma once

// An even number of negative factors leaves no trace in a product, and a formula's devices keep no
// factors. So one state is computed again on the CPU, for their signs alone.

#include "models/driver/model_data.hpp"
#include "models/formula/graph/plan.hpp"
#include "models/formula/rows.hpp"

namespace prodstream::detail::formula {

constexpr std::int64_t rows_always_searched = 1 << 13;

struct NegativeFactors {
  std::int64_t count = 0;  ///< With the prior.
  bool saw_all_rows = true;
};

/// Looks at the first output of one state. If all rows would take longer than `seconds`, it takes
/// blocks at even distances, from the first to the last.
NegativeFactors find_negative_factors(const Plan& plan, std::span<const double> parameters,
                                      ModelData& data, double seconds);

inline DataRows data_rows_of(const Shard& shard, bool with_prior) {
  DataRows rows{shard.first_row, shard.rows, with_prior};
  for (const auto& column : shard.columns) rows.values.push_back(column.data());
  return rows;
}

}  // namespace prodstream::detail::formula
