#pragma once

// How this process was launched, and ending its job early: under mpirun, under srun, or in a shell
// that srun has started.

#include <functional>

namespace prodstream::detail::mpi {

/// Whether other ranks may be waiting for this process. A command that is typed into an interactive
/// Slurm step inherits a rank's variables, but is no part of a launch line. Nor is a forked child.
bool has_other_ranks();

struct Launch {
  int ranks = 1;
  int ranks_on_node = 1;
  int rank_on_node = 0;
};

/// For code that starts no MPI. Where the launcher's variables do not say, the counts are too low.
Launch launch_of_this_rank();

/// Writes the job's exit status to the file that PRODSTREAM_STATUS_FILE names, unless that exists.
/// srun reports 137 for any job that is ended early, so a batch script has to go by the file.
void record_status(int status);

/// The delay before an abort. It lets the launcher forward the log, which Open MPI 5 would drop,
/// and lets the program's handlers run.
constexpr double abort_grace_seconds = 0.5;

/// Records the status, and ends every rank after the grace. It calls `meanwhile` until then.
[[noreturn]] void abort_job(int status, const std::function<void()>& meanwhile = [] {});

/// For a mistake that all ranks have seen, and that another one reports before it aborts the job.
[[noreturn]] void await_abort(int status);

/// As abort_job(), for a thread that is not the program's. The process exits, and the launcher ends
/// the other ranks. Only under MPICH it calls MPI_Abort, or the launcher would report another
/// status.
[[noreturn]] void abort_from_thread(int status);

/// For a program that gives up before its handshake. If it has_other_ranks() it ends the whole job,
/// since some launchers would leave the other ranks waiting. Otherwise it returns `status`, as it
/// does if all ranks leave with 0.
int exit_before_handshake(int status);

}  // namespace prodstream::detail::mpi
