#pragma once

#include <cuda.h>

#include <future>
#include <stop_token>

#include "kernels/gpu/cuda_owners.hpp"

namespace prodstream::detail::formula {

int attribute_of(int device, cudaDeviceAttr attribute);

/// Gets machine code from the cache or from NVRTC on another thread, so that the caller can make
/// the GPU's context meanwhile. An empty source gives none. The arguments must outlive the answer.
std::future<std::string> start_compiling(const std::string& source, int device,
                                         std::span<const std::string> compiler_folders,
                                         const std::stop_token& stop);

/// A formula's machine code, loaded onto the current device. The runtime can load it only from
/// CUDA 12.8 on, so this asks the driver.
class Module {
 public:
  explicit Module(const std::string& code);

  [[nodiscard]] CUfunction kernel(const char* name) const;
  /// The blocks of a kernel that the device runs at once.
  static std::int64_t wave_blocks(CUfunction kernel, int threads, int device);

  /// The task is the kernel's one argument.
  template <class Task>
  static void launch(CUfunction kernel, std::int64_t blocks, int threads, Task task,
                     cudaStream_t stream) {
    launch_with(kernel, blocks, threads, &task, stream);
  }

 private:
  static void launch_with(CUfunction kernel, std::int64_t blocks, int threads, void* argument,
                          cudaStream_t stream);
  static void unload(CUmodule module);

  std::unique_ptr<CUmod_st, gpu::Releaser<unload>> module_;
};

}  // namespace prodstream::detail::formula
