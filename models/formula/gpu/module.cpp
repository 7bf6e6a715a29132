#include "models/formula/gpu/module.hpp"

#include "kernels/gpu/driver.hpp"

namespace prodstream::detail::formula {

using gpu::check;
using gpu::from_driver;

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

void Module::launch(CUfunction kernel, std::int64_t blocks, int threads, GpuTask task,
                    cudaStream_t stream) {
  static const auto launch_kernel = from_driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  void* arguments[] = {&task};
  check(launch_kernel(kernel, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0, stream,
                      arguments, nullptr));
}

}  // namespace prodstream::detail::formula
