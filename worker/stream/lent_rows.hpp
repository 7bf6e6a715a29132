#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "worker/stream/row_copy.hpp"

namespace prodstream::detail {

/// The buffers that Stream::row() lends. A push copies from them as from any row, so writing to one
/// afterwards changes nothing. They take turns, so that a program that still uses its last rows
/// does not write into the one that it is filling.
class LentRows {
 public:
  /// The row is NaN, unless it was the last to be lent.
  std::span<double> lend(std::int64_t state, std::int64_t width) {
    const std::int64_t count = std::clamp<std::int64_t>((1 << 17) / (width + 1), 2, 1024);
    rows_.resize(count * width);
    const auto row =
        std::span(rows_).subspan(static_cast<std::uint64_t>(state) % count * width, width);
    if (std::exchange(last_state_, state) != state) fill_with_nan(row);
    return row;
  }

 private:
  std::vector<double> rows_;
  std::int64_t last_state_ = -1;
};

}  // namespace prodstream::detail
