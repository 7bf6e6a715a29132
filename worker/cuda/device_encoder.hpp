#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/gpu/segmented_reduce.hpp"
#include "worker/cuda/device_scope.hpp"
#include "worker/device/device_rows.hpp"

namespace prodstream::detail {

/// The GPU encodes one run of states while the host takes the run before it. Its buffers only grow.
class DeviceEncoder final : public DeviceReader {
 public:
  explicit DeviceEncoder(int device);
  ~DeviceEncoder() override;

  void encode(const DeviceRows& rows, const Encoding& encoding, const Deliver& deliver) override;
  void fetch(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) override;
  cudaStream_t enter() override;
  void leave() noexcept override;

 private:
  /// Consecutive states in pinned memory, which are valid once `done` has happened.
  struct Run {
    gpu::PinnedMemory memory;
    std::int64_t bytes = 0;
    gpu::Event done;
    Range range;
    Ring ring;

    void prepare(const RowShape& shape, Range states);
  };

  void encode_runs(const DeviceRows& rows, const Encoding& encoding, const Deliver& deliver);
  void upload_weights(std::span<const double> weights, cudaStream_t stream);
  void queue(const DeviceRows& rows, const Encoding& encoding, const Run& run);
  Source readable_rows(const DeviceRows& rows, std::int64_t first, const Run& run);

  int device_;
  /// It outlives the members below, since freeing them needs a current GPU too.
  std::optional<DeviceScope> entered_;
  gpu::CudaStream stream_;
  std::array<Run, 2> runs_;
  std::vector<double> weights_;  ///< Those that the device has.
  gpu::DeviceBuffer device_weights_;
  gpu::DeviceBuffer packed_;
  gpu::DeviceBuffer powers_;
  gpu::DeviceBuffer partials_;
  gpu::SegmentedReducer reducer_;
};

}  // namespace prodstream::detail
