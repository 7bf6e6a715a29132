#include "models/likelihood/sums/placement.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/fail.hpp"
#include "models/formula/open_gpu.hpp"
#include "models/formula/scan/core_share.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// From the first of these variables that is set. A likelihood starts no MPI, and so cannot ask it.
int from_launcher(std::initializer_list<const char*> variables) {
  for (const char* const variable : variables) {
    if (const char* const text = std::getenv(variable))
      return static_cast<int>(std::clamp(std::strtol(text, nullptr, 10), 0L, 1L << 20));
  }
  return 0;
}

int cores_of(pid_t process) {
  cpu_set_t allowed{};
  sched_getaffinity(process, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

int share_of_cores() {
  const int ranks =
      from_launcher({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"});
  // A rank may be bound to some of the cores that its launcher has.
  const int own = cores_of(0);
  const int share = std::min(own, std::max(own, cores_of(getppid())) / std::max(ranks, 1));
  return std::clamp(share, 1, formula::threads_allowed_by_environment());
}

}  // namespace

Placement::Placement(std::string_view asked_device, int asked_threads,
                     std::vector<std::string> nvrtc_folders)
    : device(parse_device(asked_device)),
      threads(asked_threads != 0 ? asked_threads : share_of_cores()),
      compiler_folders(std::move(nvrtc_folders)) {
  if (threads < 1 || threads > 1024) fail("threads must be from 1 to 1024");
  if (device.kind != DeviceChoice::Kind::automatic) return;
  device.index = from_launcher({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"});
  if (device.index >= formula::usable_gpus()) device.kind = DeviceChoice::Kind::cpu;
}

}  // namespace prodstream::detail::likelihood
