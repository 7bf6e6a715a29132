#pragma once

#include <future>
#include <map>

#include "models/likelihood/sums/cpu_pass.hpp"
#include "models/likelihood/sums/device_options.hpp"
#include "models/likelihood/sums/device_timings.hpp"
#include "models/likelihood/sums/gpu.hpp"

namespace prodstream::detail::likelihood {

/// Runs a density's passes on the cores or on the GPU, which give the same bits. Left to itself it
/// starts the GPU once that could have saved some time, and goes on with the cores meanwhile.
/// Several threads may call it at once.
class Devices {
 public:
  /// One pass, on both devices.
  class Runner {
   public:
    Runner(Pass made, Cores& cores) : pass(std::move(made)), cpu(pass, cores) {}

    const Pass pass;
    CpuPass cpu;

   private:
    friend class Devices;
    DeviceTimings timings_;
    bool gpu_asked_ = false;
    std::future<std::unique_ptr<GpuPass>> compiling_;
    std::unique_ptr<GpuPass> gpu_;
  };

  /// The density and the columns must outlive it.
  Devices(const Density& density, const Columns& columns, DeviceOptions device_options);
  ~Devices() { stop_.request_stop(); }

  [[nodiscard]] Cores& cores() const { return *cores_; }
  Runner& runner(Depth depth, Zeros zeros = Zeros::plain);
  void run(Runner& runner, const PassRequest& request);
  /// Whether the GPU has run a pass of this depth, and can go on.
  bool is_on_gpu(Depth depth);
  /// Call it when the columns have changed.
  void forget_columns() { gpu_has_columns_ = false; }

 private:
  [[nodiscard]] bool requires_gpu() const {
    return device_options_.device.kind == DeviceChoice::Kind::gpu;
  }
  GpuPass* gpu_for(Runner& runner, const PassRequest& request);
  /// Throws an Error if the GPU is required.
  void give_up_gpu(Runner& runner, const Error& error);
  void start_compiling(Runner& runner);
  void require_equal_bits(Runner& runner, GpuPass& gpu, const PassRequest& request);

  const Density& density_;
  const Columns& columns_;
  DeviceOptions device_options_;
  std::shared_ptr<Cores> cores_;

  std::mutex lock_;  ///< For all below.
  bool may_use_gpu_;
  double seconds_a_gpu_might_save_ = 0;
  std::stop_source stop_;
  std::unique_ptr<Gpu> gpu_;
  bool gpu_has_columns_ = false;
  std::map<std::pair<Depth, Zeros>, Runner> runners_;
};

}  // namespace prodstream::detail::likelihood
