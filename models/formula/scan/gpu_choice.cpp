#include "models/formula/scan/gpu_choice.hpp"

#include <algorithm>
#include <set>

namespace prodstream::detail::formula {

std::optional<int> choose_gpu(std::span<const DeviceRequest> requests, std::size_t worker) {
  const DeviceRequest& own = requests[worker];
  if (own.kind == DeviceRequest::Kind::cpu) return std::nullopt;
  if (own.kind == DeviceRequest::Kind::numbered_gpu) return own.index;

  std::set<int> free;
  for (int index = 0; index < own.gpus; ++index) free.insert(index);
  std::int64_t earlier = 0;  // The workers that choose before this one.
  for (std::size_t other = 0; other < requests.size(); ++other) {
    const DeviceRequest& request = requests[other];
    if (request.place != own.place) continue;
    if (request.kind == DeviceRequest::Kind::numbered_gpu) {
      free.erase(request.index);
    } else if (request.kind == own.kind ? other > worker
                                        : request.kind == DeviceRequest::Kind::any_gpu) {
      ++earlier;
    }
  }
  if (earlier < std::ssize(free)) return *std::next(free.begin(), earlier);
  if (own.kind == DeviceRequest::Kind::automatic) return std::nullopt;
  return static_cast<int>(earlier % std::max<std::int64_t>(own.gpus, 1));
}

}  // namespace prodstream::detail::formula
