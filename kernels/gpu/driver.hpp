#pragma once

// CUDA's driver interface. A program that links the driver does not start without one.

#include <cuda.h>
#include <dlfcn.h>

#include "common/fail.hpp"
#include "kernels/gpu/cuda_owners.hpp"

namespace prodstream::detail::gpu {

template <class Function>
Function* from_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const found = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (found == nullptr) fail("the NVIDIA driver lacks {}", name);
  return reinterpret_cast<Function*>(found);
}

/// The driver and the runtime share their error numbers.
inline void check(CUresult status, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  check(static_cast<cudaError_t>(status), file, line);
}

}  // namespace prodstream::detail::gpu
