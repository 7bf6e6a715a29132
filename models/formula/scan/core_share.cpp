#include "models/formula/scan/core_share.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

namespace prodstream::detail::formula {

CoreClaim CoreClaim::of_this_thread(std::uint64_t host) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  CoreClaim claim{host};
  for (std::size_t index = 0; index < claim.processors.size(); ++index)
    claim.processors[index] = CPU_ISSET(index, &allowed);
  return claim;
}

int share_of_cores(std::span<const CoreClaim> claims, std::size_t worker) {
  const CoreClaim& own = claims[worker];
  double share = 1e-9;  // For the sum's rounding.
  for (std::size_t index = 0; index < own.processors.size(); ++index) {
    if (!own.processors[index]) continue;
    const auto takes_it = [&](const CoreClaim& claim) {
      return claim.host == own.host && claim.processors[index];
    };
    share += 1 / static_cast<double>(std::ranges::count_if(claims, takes_it));
  }
  return std::max(1, static_cast<int>(share));
}

int threads_allowed_by_environment() {
  const char* const text = std::getenv("OMP_NUM_THREADS");
  const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return count > 0 && count < INT32_MAX ? static_cast<int>(count) : INT32_MAX;
}

}  // namespace prodstream::detail::formula
