// What the Python package needs done to its process. It is no part of the C interface.

#include <fmt/format.h>

#include <cstdlib>

#include "bindings/c/boundary.hpp"
#include "common/mpi/calls.hpp"
#include "common/mpi/launcher.hpp"
#include "worker/guards/redirect.hpp"
#include "worker/guards/world_queries.hpp"
#include "worker/rounds/rounds.hpp"

using namespace prodstream::detail;

namespace {

std::atomic<void*> real_finalize = nullptr;
bool finalize_was_called = false;
bool exiting = false;

int put_off_finalize() {
  finalize_was_called = true;
  return exiting ? reinterpret_cast<int (*)()>(real_finalize.load())() : MPI_SUCCESS;
}

void finalize_at_exit(int status, void* /*nothing*/) {
  exiting = true;
  if (!mpi::running()) return;
  if (status != 0 && mpi::has_other_ranks()) mpi::abort_job(status);
  if (finalize_was_called) put_off_finalize();
}

struct Remembered {
  prodstream_job* job;
  prodstream_stream* stream;
  std::string cause;
};

Link& link_of(const prodstream_job* job) { return Rounds::of(job->job).link(); }

void end_at_exit(int status, void* remembered) {
  const auto [job, stream, exception] =
      *std::unique_ptr<Remembered>(static_cast<Remembered*>(remembered));
  Link& link = link_of(job);
  Ending& ending = link.ending();
  if (link.inherited() || !mpi::running()) return;
  if (status != 0) {
    const std::string cause =
        exception.empty() ? fmt::format("the program exited with status {}", status) : exception;
    if (mpi::has_other_ranks()) ending.abort(cause);
    ending.report(cause);
  } else if (ending.active() &&
             ((stream != nullptr && prodstream_stream_close(stream, nullptr) != PRODSTREAM_OK) ||
              prodstream_job_finish(job) != PRODSTREAM_OK)) {
    ending.report_unreturned(prodstream_last_error());
  }
}

}  // namespace

extern "C" {

PRODSTREAM_API int prodstream_python_launched_ranks() { return mpi::launch_of_this_rank().ranks; }

PRODSTREAM_API void prodstream_python_watch_world_queries() { watch_world_queries(); }
PRODSTREAM_API void prodstream_python_forget_world_queries() { forget_world_queries(); }

/// Python tells nobody its exit status until it has ended, and mpi4py has called MPI_Finalize by
/// then. This puts that call off until the process exits, and aborts instead after a failure.
PRODSTREAM_API void prodstream_python_finalize_at_exit() {
  redirect_calls({{"MPI_Finalize", {reinterpret_cast<void*>(put_off_finalize), &real_finalize}}});
  on_exit(finalize_at_exit, nullptr);
}

/// Takes a job and its open stream, or null. They end before that MPI_Finalize, as the status says.
/// `exception` is the last one that Python did not catch, which counts only beside a failing
/// status.
PRODSTREAM_API void prodstream_python_end_at_exit(prodstream_job* job, prodstream_stream* stream,
                                                  const char* exception) {
  on_exit(end_at_exit, new Remembered{job, stream, exception});
}

/// An exception has left a `with` block, which for `in_call` is that of serve. Returns whether the
/// job is being aborted.
PRODSTREAM_API int prodstream_python_job_fail(prodstream_job* job, const char* cause, int in_call) {
  Link& link = link_of(job);
  if (link.inherited()) return 0;
  in_call != 0 ? link.ending().report_failed_call(cause) : link.ending().report(cause);
  return static_cast<int>(link.ending().aborting());
}

/// 0 while it is active, 1 once it has finished, and 2 once it has failed or is a parent's.
PRODSTREAM_API int prodstream_python_job_state(const prodstream_job* job) {
  Link& link = link_of(job);
  return link.inherited() || link.ending().failed() ? 2 : link.ending().active() ? 0 : 1;
}
}
