#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace prodstream::detail {

/// How many states a call of a NumPy model takes. Large batches spread the call's own cost, and
/// small ones stay in cache. The best size depends on the machine, so the first calls try a few.
class BatchSize {
 public:
  explicit BatchSize(std::int64_t rows) : rows_(std::max<std::int64_t>(rows, 1)) {}

  [[nodiscard]] std::int64_t states() const {
    if (gpu_states_ > 0) return gpu_states_;
    return std::clamp<std::int64_t>(factors[choice_] / rows_, 1, most);
  }

  /// How many of the states that are `left` the next call takes. A model on a GPU gets few
  /// different sizes, since it may be compiled again for each.
  [[nodiscard]] std::int64_t next(std::int64_t left) const {
    if (gpu_states_ == 0) return left;
    std::int64_t size = gpu_states_;
    while (size > left) size = std::max<std::int64_t>(size / 4, 1);
    return size;
  }

  /// For a model that makes rows of this width on a GPU, which takes far more to keep busy.
  void fit_gpu(std::int64_t width) {
    rows_ = std::max(rows_, width);
    const auto fitting = std::clamp<std::uint64_t>(gpu_factors / rows_, 1, most_on_gpu);
    gpu_states_ = static_cast<std::int64_t>(std::bit_floor(fitting));
  }

  void record(std::int64_t done, double seconds) {
    if (trials_left_ == 0 || done != states()) return;
    fastest_[choice_] = std::min(fastest_[choice_], seconds / static_cast<double>(done));
    // The cost of a call does not matter to a slow model, and its arrays may be large.
    const bool slow = choice_ == 0 && seconds > 1e-3;
    choice_ = slow ? 0 : (choice_ + 1) % factors.size();
    if (--trials_left_ == 0) choice_ = std::ranges::min_element(fastest_) - fastest_.begin();
  }

 private:
  static constexpr std::int64_t most = 1024;
  static constexpr std::int64_t most_on_gpu = 1 << 16;
  static constexpr std::int64_t gpu_factors = 1 << 24;
  /// From 2^15 factors on, NumPy walks the stack for each temporary array.
  static constexpr std::array<std::int64_t, 4> factors{(1 << 15) - 1, 1 << 16, 1 << 17, 1 << 18};

  std::int64_t rows_;
  std::int64_t gpu_states_ = 0;
  std::size_t choice_ = 0;
  int trials_left_ = 48;
  std::array<double, factors.size()> fastest_{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
};

}  // namespace prodstream::detail
