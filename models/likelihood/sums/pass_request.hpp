#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "common/number/binned_sum.hpp"
#include "models/likelihood/sums/row_choice.hpp"

namespace prodstream::detail::likelihood {

using Columns = std::vector<std::span<const double>>;

/// What a device is asked for: a pass's sums at some points.
struct PassRequest {
  std::span<const double> states;   ///< The outputs of Plan::state, point by point.
  std::span<const RowChoice> rows;  ///< One for each point.
  std::span<BinnedSum> sums;        ///< The answer, point by point.

  [[nodiscard]] std::int64_t most_rows() const {
    return std::ranges::max(rows, {}, &RowChoice::count).count;
  }
  [[nodiscard]] std::int64_t all_rows() const {
    std::int64_t count = 0;
    for (const RowChoice& choice : rows) count += choice.count;
    return count;
  }
};

}  // namespace prodstream::detail::likelihood
