#include "common/mpi/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "common/clock.hpp"
#include "common/mpi/calls.hpp"

namespace prodstream::detail::mpi {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// From the first of these variables that is set.
int number_in(std::initializer_list<const char*> variables, long least) {
  const auto* const found = std::ranges::find_if(variables, is_set);
  const char* const text = found != variables.end() ? std::getenv(*found) : nullptr;
  return static_cast<int>(
      std::clamp(text != nullptr ? std::strtol(text, nullptr, 10) : 0, least, 1L << 30));
}

std::string parent_name() {
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", getppid())) >> name;
  return name;
}

/// Whether every rank calls this within a few seconds. One that makes its handshake instead joins
/// in copying the communicator, but never answers on the copy.
bool all_leave() {
  const double deadline = now() + 3;
  const auto ends = [&](MPI_Request& request) {
    poll_until([&] { return test(request) || now() > deadline; });
    return request == MPI_REQUEST_NULL;
  };
  static Communicator copy;  // MPI may yet write to it after a timeout.
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Comm_idup(MPI_COMM_WORLD, copy.out(), &request));
  if (!ends(request)) return false;
  // Not MPI_Ibarrier, which could match a collective of the handshake on this copy.
  const int rank = rank_in(copy.get());
  const int size = size_of(copy.get());
  for (int step = 1; step < size; step *= 2) {
    MPI_Request send = MPI_REQUEST_NULL;
    check(MPI_Isend(nullptr, 0, MPI_BYTE, (rank + step) % size, 0, copy.get(), &send));
    check(MPI_Irecv(nullptr, 0, MPI_BYTE, (rank + size - step) % size, 0, copy.get(), &request));
    if (!ends(request) || !ends(send)) return false;
  }
  return true;
}

}  // namespace

bool has_other_ranks() {
  if (running()) return size_of(MPI_COMM_WORLD) > 1;
  // What the launchers of Open MPI, MPICH, MVAPICH, Slurm, Flux and Cray give to each rank.
  constexpr std::array rank_variables{"PMIX_RANK",   "PMI_RANK",    "PMI_ID",
                                      "MPIRUN_RANK", "PALS_RANKID", "ALPS_APP_PE"};
  if (forks() > 0 || std::ranges::none_of(rank_variables, is_set)) return false;
  const bool by_mpirun =
      is_set("OMPI_COMM_WORLD_SIZE") || is_set("PRTE_LAUNCHED") || is_set("MPI_LOCALNRANKS");
  return by_mpirun || !is_set("SLURM_STEP_ID") || parent_name() == "slurmstepd";
}

Launch launch_of_this_rank() {
  if (!has_other_ranks()) return {};
  // A launcher that speaks only PMIx gives a rank's number, but no size.
  const int least = number_in({"PMIX_RANK"}, 0) + 1;
  return {
      running() ? size_of(MPI_COMM_WORLD)
                : number_in({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, least),
      number_in({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                 "SLURM_STEP_TASKS_PER_NODE"},
                1),
      number_in(
          {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"},
          0)};
}

void record_status(int status) {
  const char* path = std::getenv("PRODSTREAM_STATUS_FILE");
  std::FILE* file = path != nullptr ? std::fopen(path, "wx") : nullptr;
  if (file == nullptr) return;
  std::fprintf(file, "%d\n", status);
  std::fclose(file);
}

void abort_job(int status, const std::function<void()>& meanwhile) {
  record_status(status);
  std::fflush(nullptr);
  if (!has_other_ranks()) std::_Exit(status);
  poll_until([&, deadline = now() + abort_grace_seconds] { return meanwhile(), now() > deadline; });
  std::fflush(nullptr);
  if (running()) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void await_abort(int status) {
  sleep_for(4 * abort_grace_seconds);
  abort_job(status);
}

void abort_from_thread(int status) {
  record_status(status);
  sleep_for(abort_grace_seconds);
  std::fflush(stdout);
#ifdef MPICH_VERSION
  if (running()) MPI_Abort(MPI_COMM_WORLD, status);
#endif
  std::_Exit(status);
}

int exit_before_handshake(int status) {
  if (!has_other_ranks()) return status;
  std::fflush(nullptr);
  const bool starts_mpi = !running();
  if (starts_mpi && MPI_Init(nullptr, nullptr) != MPI_SUCCESS) return status;
  if (has_other_ranks() && (status != EXIT_SUCCESS || !all_leave())) abort_job(status);
  if (starts_mpi) MPI_Finalize();
  return status;
}

}  // namespace prodstream::detail::mpi
