// For LD_PRELOAD. With KILL_MID_MERGE="RANK MEMBER COUNT", that rank kills itself between its claim
// of a range and the release: at the COUNT-th time that it reads the clock or sends a frame there.

#include <dlfcn.h>
#include <sys/shm.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/mpi/calls.hpp"
#include "merge/node_merge.hpp"

namespace {

using prodstream::detail::NodeMerge;

[[gnu::tls_model("initial-exec")]] thread_local std::byte* rings = nullptr;
int member = 0;
int chances_left = 0;

void take_chance() {
  if (rings == nullptr) return;
  const bool merging = NodeMerge::control_of(rings, 0).merging.at(member) != 0 ||
                       NodeMerge::control_of(rings, 1).merging.at(member) != 0;
  if (!merging || --chances_left > 0) return;
  std::fputs("killed in the middle of a merge\n", stderr);
  std::raise(SIGKILL);
}

bool is_victim() {
  const char* order = std::getenv("KILL_MID_MERGE");
  if (order == nullptr) return false;
  char* rest = nullptr;
  const long victim = std::strtol(order, &rest, 10);
  member = static_cast<int>(std::strtol(rest, &rest, 10));
  chances_left = static_cast<int>(std::strtol(rest, &rest, 10));
  int rank = 0;
  return PMPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS && rank == victim;
}

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] void* shmat(int id, const void* address, int flags) noexcept {
  void* memory = next<decltype(shmat)>("shmat")(id, address, flags);
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) == 0 && rings == nullptr &&
      status.shm_segsz == NodeMerge::control_bytes + NodeMerge::ring_bytes && is_victim()) {
    rings = static_cast<std::byte*>(memory);
  }
  return memory;
}

[[gnu::visibility("default")]] int shmdt(const void* address) noexcept {
  if (address == rings) rings = nullptr;
  return next<decltype(shmdt)>("shmdt")(address);
}

[[gnu::visibility("default")]] int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static auto* const real = next<decltype(clock_gettime)>("clock_gettime");
  take_chance();
  return real(clock, time);
}

[[gnu::visibility("default")]] int MPI_Isend(const void* buf, int count, MPI_Datatype datatype,
                                             int dest, int tag, MPI_Comm comm,
                                             MPI_Request* request) {
  take_chance();
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
}
