#include "worker/cuda/device_scope.hpp"

#include "kernels/gpu/driver.hpp"

namespace prodstream::detail {

DeviceScope::DeviceScope(int device) {
  static auto* const get = gpu::from_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  gpu::check(get(&earlier_));
  gpu::check(cudaSetDevice(device));
}

DeviceScope::~DeviceScope() {
  static auto* const set = gpu::from_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  set(earlier_);
}

void ClosingScope::enter(int device) noexcept {
  try {
    scope_.emplace(device);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost GPU has nothing to free.
  }
}

}  // namespace prodstream::detail
