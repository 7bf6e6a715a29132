#pragma once

#include <algorithm>
#include <cstdint>

namespace prodstream::detail {

/// One worker's speed over its last few pieces.
class Speed {
 public:
  void record(std::int64_t states, double seconds) {
    // A piece that outlasts all that is remembered shows a slowdown, and then counts alone.
    const double kept = seconds > seconds_ ? 0 : memory;
    states_ = states_ * kept + static_cast<double>(states);
    seconds_ = seconds_ * kept + std::max(seconds, clock_resolution);
  }

  /// States a second, or 0 before the first piece is back.
  [[nodiscard]] double rate() const { return states_ > 0 ? states_ / seconds_ : 0; }

  /// The largest piece that the measurements justify: one state at first.
  [[nodiscard]] double trusted_states() const { return std::max(1.0, growth * states_); }

 private:
  static constexpr double memory = 0.75;
  static constexpr double growth = 8;
  static constexpr double clock_resolution = 1e-9;

  double states_ = 0;
  double seconds_ = 0;
};

/// The joint speed of a group of workers. A rate of 0 stands for one not yet measured.
class JointSpeed {
 public:
  void add(double rate) { change(rate, 1); }
  void remove(double rate) { change(rate, -1); }

  /// The mean of the measured rates, or 0 if there are none.
  [[nodiscard]] double mean_rate() const { return measured_ > 0 ? sum_ / measured_ : 0; }

  /// States a second, if each unmeasured worker does `assumed_rate`.
  [[nodiscard]] double rate(double assumed_rate) const { return sum_ + unmeasured_ * assumed_rate; }

 private:
  void change(double rate, int sign) {
    (rate > 0 ? measured_ : unmeasured_) += sign;
    // Rounding must not leave a rate behind when the workers have gone.
    sum_ = measured_ > 0 ? std::max(0.0, sum_ + sign * rate) : 0;
  }

  double sum_ = 0;
  int measured_ = 0;
  int unmeasured_ = 0;
};

}  // namespace prodstream::detail
