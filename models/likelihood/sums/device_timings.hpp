#pragma once

#include <algorithm>
#include <cmath>

namespace prodstream::detail::likelihood {

/// Tells from the best times so far whether the GPU runs a pass faster than the cores. A GPU whose
/// speed is not known yet is taken to be fast, so that it is tried.
class DeviceTimings {
 public:
  /// What a call of a GPU takes, however few its rows.
  static constexpr double gpu_latency = 20e-6;

  void record_cpu(double rows, double seconds) {
    cpu_row_seconds_ = std::min(cpu_row_seconds_, seconds / rows);
  }
  void record_gpu(double rows, double seconds) {
    gpu_row_seconds_ = std::min(gpu_row_seconds_, std::max(seconds - gpu_latency, 0.0) / rows);
    ++gpu_runs_;
  }

  [[nodiscard]] bool favours_gpu(double rows) const {
    // Its first runs allocate memory.
    const double gpu_seconds = gpu_latency + (gpu_runs_ < 3 ? 0 : rows * gpu_row_seconds_);
    return gpu_seconds < rows * cpu_row_seconds_;
  }

 private:
  double cpu_row_seconds_ = HUGE_VAL;
  double gpu_row_seconds_ = HUGE_VAL;
  int gpu_runs_ = 0;
};

}  // namespace prodstream::detail::likelihood
