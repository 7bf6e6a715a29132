#include "models/likelihood/sums/device_options.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "common/fail.hpp"
#include "common/mpi/launcher.hpp"
#include "models/formula/open_gpu.hpp"
#include "models/formula/scan/core_share.hpp"

namespace prodstream::detail::likelihood {
namespace {

int cores_of(pid_t process) {
  cpu_set_t allowed{};
  sched_getaffinity(process, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

int share_of_cores(int ranks) {
  // A rank may be bound to some of the cores that its launcher has.
  const int own = cores_of(0);
  const int share = std::min(own, std::max(own, cores_of(getppid())) / ranks);
  return std::clamp(share, 1, formula::threads_allowed_by_environment());
}

}  // namespace

DeviceOptions::DeviceOptions(std::string_view asked_device, int asked_threads,
                             std::vector<std::string> nvrtc_folders)
    : device(parse_device(asked_device)),
      threads(asked_threads != 0 ? asked_threads
                                 : share_of_cores(mpi::launch_of_this_rank().ranks_on_node)),
      compiler_folders(std::move(nvrtc_folders)) {
  if (threads < 1 || threads > 1024) fail("threads must be from 1 to 1024");
  const int rank = mpi::launch_of_this_rank().rank_on_node;
  if (asked_device == "gpu")
    device.index = static_cast<int>(rank % std::max<std::int64_t>(formula::usable_gpus(), 1));
  if (device.kind != DeviceChoice::Kind::automatic) return;
  device.index = rank;
  if (device.index >= formula::usable_gpus()) device.kind = DeviceChoice::Kind::cpu;
}

}  // namespace prodstream::detail::likelihood
