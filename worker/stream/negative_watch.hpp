#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "worker/rows/row_plan.hpp"

namespace prodstream::detail {

/// Looks for a negative factor in a product's rows, since two of them leave no trace in a result.
/// It looks at every row of a short stream, and at under 1% of a long one.
class NegativeWatch {
 public:
  /// `rows` are those of `range`, and `part` is their first output.
  void see(const RowPlan::Part& part, const double* rows, std::int64_t stride, Range range) {
    if (part.op != Op::product || state_ >= 0) return;
    for (next_ = std::max(next_, range.first); next_ < range.end; next_ += step(part.width)) {
      const double* row = rows + (next_ - range.first) * stride;
      for (std::int64_t index = 0; index < part.width; ++index) {
        if (!is_negative(row[index]) || (part.weights && is_zero(part.weights->values()[index])))
          continue;
        state_ = next_;
        return;
      }
    }
  }

  /// A state that has one, or -1.
  [[nodiscard]] std::int64_t state() const { return state_; }

 private:
  // These go by the bits, since a comparison may raise one of the program's traps.
  static std::uint64_t magnitude(double value) { return std::bit_cast<std::uint64_t>(value) << 1; }
  static bool is_zero(double value) { return magnitude(value) == 0; }
  static bool is_negative(double value) {
    return std::signbit(value) && !is_zero(value) && magnitude(value) <= magnitude(HUGE_VAL);
  }

  std::int64_t step(std::int64_t width) {
    constexpr std::int64_t longest = 509;  // A prime, which no grid's period is likely to meet.
    ++looks_;
    return std::min({1 + looks_ * std::min(width, longest * 2) / 1024, 1 + looks_ / 2, longest});
  }

  std::int64_t next_ = 0;
  std::int64_t looks_ = 0;
  std::int64_t state_ = -1;
};

}  // namespace prodstream::detail
