#include "common/node.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <set>

namespace prodstream::detail {

int count_gpus() {
  glob_t found{};
  const int gpus = glob("/dev/nvidia[0-9]*", 0, nullptr, &found) == 0 ? int(found.gl_pathc) : 0;
  globfree(&found);
  return gpus == 0 && access("/dev/dxg", F_OK) == 0 ? 1 : gpus;
}

int count_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::set<int> cores;  // Each goes by the first of its hardware threads.
  for (int thread = 0; thread < CPU_SETSIZE; ++thread) {
    if (!CPU_ISSET(thread, &allowed)) continue;
    int first = thread;
    std::ifstream(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", thread)) >>
        first;
    cores.insert(first);
  }
  return static_cast<int>(cores.size());
}

}  // namespace prodstream::detail
