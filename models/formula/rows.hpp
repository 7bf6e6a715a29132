#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace prodstream::detail::formula {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

/// Consecutive rows of the data.
struct DataRows {
  std::int64_t first = 0;  ///< In the whole data. A GPU knows the rows that it holds by this.
  std::int64_t count = 0;
  bool with_prior = true;  ///< Whether a state's prior is folded with them.
  std::vector<const double*> values = {};
};

/// The same rows, as a plan's factors read them.
struct Rows {
  std::int64_t first = 0;
  std::int64_t count = 0;
  bool with_prior = true;
  std::vector<const double*> planes = {};  ///< Plan::planes, and then a regression's covariates.

  [[nodiscard]] Rows part(std::int64_t offset, std::int64_t most) const {
    Rows rows{first + offset, std::min(most, count - offset), with_prior && offset == 0, planes};
    for (const double*& plane : rows.planes) plane += offset;
    return rows;
  }
};

}  // namespace prodstream::detail::formula
