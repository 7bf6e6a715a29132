#pragma once

#include <optional>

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

/// As an object's first member, it keeps a GPU current while the other members are freed.
class ClosingScope {
 public:
  /// For the object's destructor.
  void enter(int device) noexcept;

 private:
  std::optional<DeviceScope> scope_;
};

}  // namespace prodstream::detail
