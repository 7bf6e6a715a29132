#pragma once

#include <future>
#include <optional>

#include "models/formula/gpu_fold.hpp"

namespace prodstream::detail::formula {

/// Computes a plan on this process's cores and on its GPU. The cores compute until the GPU is
/// ready, and again if it fails. It knows nothing of jobs, or of where the states and rows come
/// from.
class Devices {
 public:
  struct Hooks {
    std::function<void(std::string)> log;
    /// Called often during a long fold. It may ask what is written, but must not fold or collect.
    std::function<void()> progress;
    /// Names at least one of any states with an integral that did not converge.
    std::function<void(std::int64_t state)> unconverged;
  };

  /// `samples` holds the parameters of a few states, on which a GPU must give the CPU's bits.
  Devices(const Plan& plan, int threads, std::vector<double> samples, Hooks hooks);

  ~Devices() { stop_.request_stop(); }

  /// Calls `open` on another thread, and stops it if the GPU is no longer wanted.
  void start_gpu(std::function<std::unique_ptr<Gpu>(const std::stop_token&)> open);
  /// Returns why the GPU cannot be used, if so. Call load() first.
  std::optional<std::string> wait_for_gpu();
  /// How many times as fast as one core the GPU is on these rows, by a trial of some milliseconds.
  double measure_gpu_gain();

  void load(const DataRows& data);
  [[nodiscard]] const Rows& rows() const { return rows_; }
  /// Takes the GPU on if it has become ready, and copies the rows to it. Returns whether that was
  /// any work.
  bool prepare_gpu();

  /// The states that are worth one call of fold().
  [[nodiscard]] std::int64_t batch_states() const;
  /// It may return while the GPU is at work on the order. Later calls of it or of collect() write
  /// the partials, order by order.
  void fold(const Order& order);
  void collect();
  [[nodiscard]] std::int64_t written_states() const { return cpu_states_ + gpu_states(); }
  [[nodiscard]] std::int64_t gpu_states() const {
    return lost_gpu_states_ + (gpu_ ? gpu_->written_states() : 0);
  }

 private:
  void progress();
  void adopt_gpu();
  /// If the step fails, the CPU takes the GPU's work over.
  void with_gpu(const std::function<void()>& step);
  void fold_on_cpu(const Order& order);

  const Plan& plan_;
  std::vector<double> samples_;
  Hooks hooks_;
  bool in_progress_hook_ = false;  ///< What is thrown meanwhile is no fault of the GPU.
  CpuFold cpu_;
  std::vector<double> parameters_;
  Rows rows_;

  double started_ = 0;
  std::stop_source stop_;
  std::future<std::unique_ptr<Gpu>> starting_;
  std::optional<GpuFold> gpu_;
  std::int64_t cpu_states_ = 0;
  std::int64_t lost_gpu_states_ = 0;  ///< Those that a GPU wrote before it failed.
};

}  // namespace prodstream::detail::formula
