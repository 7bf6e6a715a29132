#pragma once

#include <cuda.h>

#include "kernels/gpu/cuda_owners.hpp"
#include "models/formula/gpu/task.hpp"

namespace prodstream::detail::formula {

/// A formula's machine code, loaded onto the current device. The runtime can load it only from
/// CUDA 12.8 on, so this asks the driver.
class Module {
 public:
  explicit Module(const std::string& code);

  /// One of device/kernels.cuh.
  [[nodiscard]] CUfunction kernel(const char* name) const;
  static void launch(CUfunction kernel, std::int64_t blocks, int threads, GpuTask task,
                     cudaStream_t stream);

 private:
  static void unload(CUmodule module);

  std::unique_ptr<CUmod_st, gpu::Releaser<unload>> module_;
};

}  // namespace prodstream::detail::formula
