#pragma once

// Which worker computes on which GPU.

#include <cstdint>
#include <optional>
#include <span>

namespace prodstream::detail::formula {

/// One worker's --device, and what it can see.
struct DeviceRequest {
  enum class Kind : std::int32_t { cpu, automatic, any_gpu, numbered_gpu };

  std::uint64_t place = 0;  ///< The same for workers that see the same GPUs.
  Kind kind = Kind::automatic;
  std::int32_t index = 0;
  std::int64_t gpus = 0;  ///< At most so many are there.

  [[nodiscard]] bool waits_for_gpu() const {
    return kind == Kind::any_gpu || kind == Kind::numbered_gpu;
  }
};

/// Those who ask for a GPU get one, in turn. Each GPU that is left goes to one of the place's last
/// workers, since the first may be hosting the aggregator.
std::optional<int> choose_gpu(std::span<const DeviceRequest> requests, std::size_t worker);

}  // namespace prodstream::detail::formula
