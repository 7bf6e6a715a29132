#include "models/formula/gpu/module.hpp"

#include "kernels/gpu/driver.hpp"
#include "models/formula/gpu/code_cache.hpp"
#include "models/formula/gpu/nvrtc.hpp"

namespace prodstream::detail::formula {

using gpu::check;
using gpu::from_driver;

int attribute_of(int device, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

std::future<std::string> start_compiling(const std::string& source, int device,
                                         std::span<const std::string> compiler_folders,
                                         const std::stop_token& stop) {
  const int count = gpu::count_devices();
  if (device >= count) fail("there is no GPU {}; this process sees {}", device, count);
  const int architecture = 10 * attribute_of(device, cudaDevAttrComputeCapabilityMajor) +
                           attribute_of(device, cudaDevAttrComputeCapabilityMinor);
  return std::async(std::launch::async, [&source, architecture, compiler_folders, stop] {
    if (source.empty()) return source;
    return cached(default_cache_folder(), compilation_key(source, architecture),
                  [&] { return compile_for_gpu(source, architecture, compiler_folders, stop); });
  });
}

Module::Module(const std::string& code) {
  CUmodule module = nullptr;
  check(from_driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, code.data()));
  module_.reset(module);
}

void Module::unload(CUmodule module) {
  from_driver<decltype(cuModuleUnload)>("cuModuleUnload")(module);
}

CUfunction Module::kernel(const char* name) const {
  CUfunction function = nullptr;
  check(from_driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&function, module_.get(),
                                                                          name));
  return function;
}

std::int64_t Module::wave_blocks(CUfunction kernel, int threads, int device) {
  int blocks = 0;
  check(from_driver<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor")(&blocks, kernel, threads, 0));
  return std::int64_t{blocks} * attribute_of(device, cudaDevAttrMultiProcessorCount);
}

void Module::launch_with(CUfunction kernel, std::int64_t blocks, int threads, void* argument,
                         cudaStream_t stream) {
  static const auto launch_kernel = from_driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  check(launch_kernel(kernel, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0, stream,
                      &argument, nullptr));
}

}  // namespace prodstream::detail::formula
