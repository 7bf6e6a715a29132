#pragma once

#include <algorithm>
#include <ctime>

#include "common/clock.hpp"

namespace prodstream::detail {

/// Tells a caller that may come every few nanoseconds, or every few hours, when to read the clock.
///
/// Reading the clock costs as much as a short row, so it is skipped while calls come quickly. The
/// calendar's second is nearly free, and notices when they have suddenly become slow.
class CallClock {
 public:
  bool due() { return --calls_to_skip_ < 0 || std::time(nullptr) != second_; }

  /// Once due(): returns the seconds since the last look.
  double look() {
    constexpr double quick_seconds = 50e-6;
    const double time = now();
    const double gap = time - time_;
    time_ = time;
    second_ = std::time(nullptr);
    stride_ = gap < quick_seconds ? std::min(2 * stride_ + 1, 255) : stride_ / 4;
    calls_to_skip_ = gap < 20 * quick_seconds ? stride_ : 0;
    return gap;
  }

  /// Of the last look.
  [[nodiscard]] double time() const { return time_; }

 private:
  int calls_to_skip_ = 0;
  int stride_ = 0;
  std::time_t second_ = 0;
  double time_ = now();
};

}  // namespace prodstream::detail
