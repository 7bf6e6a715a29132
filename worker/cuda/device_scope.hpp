#pragma once

struct CUctx_st;

namespace prodstream::detail {

/// Makes a GPU this thread's current one, and then gives the thread its context back, or none if it
/// had none. cudaSetDevice() cannot do that: it would make a context on GPU 0.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUctx_st* earlier_ = nullptr;
};

}  // namespace prodstream::detail
