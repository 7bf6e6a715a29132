#pragma once

// Checked CUDA calls, and move-only owners for CUDA's handles.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace prodstream::detail::gpu {

/// Throws an Error that names the CUDA error and the caller. CUDA 12.0 lacks std::source_location.
void check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// The GPUs that this process sees; an Error that says why if there are none.
int count_devices();
/// Such as "GPU 0 (NVIDIA H100 80GB HBM3)".
std::string device_name(int index);

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

using CudaStream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;
using DeviceMemory = std::unique_ptr<void, Releaser<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Releaser<cudaFreeHost>>;
/// Keeps host memory pinned; it does not own the memory.
using Pin = std::unique_ptr<void, Releaser<cudaHostUnregister>>;

enum class Priority : std::uint8_t { usual, high };
CudaStream make_stream(Priority priority = Priority::usual);
/// An event that carries a time, and whose waiters sleep.
Event make_event();
bool has_happened(const Event& event);
PinnedMemory allocate_pinned(std::size_t bytes);
Pin pin(void* memory, std::size_t bytes);
double seconds_between(const Event& start, const Event& end);

/// Device memory that only grows, so that the steady state allocates nothing.
class DeviceBuffer {
 public:
  /// Room for `count` items. Growing loses the contents.
  template <class T>
  T* reserve(std::size_t count) {
    return static_cast<T*>(reserve_bytes(count * sizeof(T)));
  }

  /// Queues a copy of the items, which are free on return unless they are pinned.
  template <class T>
  const T* upload(std::span<const T> items, cudaStream_t stream) {
    T* copy = reserve<T>(items.size());
    check(cudaMemcpyAsync(copy, items.data(), items.size_bytes(), cudaMemcpyHostToDevice, stream));
    return copy;
  }

 private:
  void* reserve_bytes(std::size_t bytes);

  DeviceMemory memory_;
  std::size_t bytes_ = 0;
};

/// Pinned memory that only grows. Kernels may write it too.
template <class T>
class Pinned {
 public:
  T* reserve(std::size_t count) {
    if (count > count_) memory_ = allocate_pinned((count_ = count) * sizeof(T));
    return get();
  }
  [[nodiscard]] T* get() const { return static_cast<T*>(memory_.get()); }

 private:
  PinnedMemory memory_;
  std::size_t count_ = 0;
};

}  // namespace prodstream::detail::gpu
