#include "bindings/c/options.hpp"
#include "common/mpi/calls.hpp"
#include "common/mpi/handles.hpp"

using namespace prodstream;
using namespace prodstream::detail;
using namespace prodstream::detail::c;

prodstream_status prodstream_job_create(MPI_Comm comm, prodstream_job** job) {
  return prodstream_job_create_with(comm, nullptr, job);
}

prodstream_status prodstream_job_create_with(MPI_Comm comm, const prodstream_job_options* options,
                                             prodstream_job** job) {
  return guarded([&] {
    required(job, "the place for the job") = nullptr;
    if (mpi::running() && comm == MPI_COMM_NULL) refuse("the communicator", "is MPI_COMM_NULL");
    *job = new prodstream_job{Job(comm, job_options(options))};
  });
}

prodstream_status prodstream_job_create_f(int comm, prodstream_job** job) {
  return prodstream_job_create_with_f(comm, nullptr, job);
}

prodstream_status prodstream_job_create_with_f(int comm, const prodstream_job_options* options,
                                               prodstream_job** job) {
  // Before MPI_Init a handle cannot be converted, and Job says what is wrong.
  return prodstream_job_create_with(mpi::running() ? mpi::from_handle(comm) : MPI_COMM_NULL,
                                    options, job);
}

MPI_Comm prodstream_job_workers(const prodstream_job* job) {
  return job == nullptr ? MPI_COMM_NULL : job->job.workers();
}

int prodstream_job_workers_f(const prodstream_job* job) {
  return mpi::to_handle(prodstream_job_workers(job));
}

prodstream_status prodstream_job_aggregator(prodstream_job* job, prodstream_aggregator_info* info) {
  return guarded([&] {
    std::optional<AggregatorInfo>& known = required(job, "the job").aggregator;
    if (!known) known = job->job.aggregator();
    required(info, "the place for the answer") = {known->rank, known->host.c_str(),
                                                  known->gpu.c_str()};
  });
}

prodstream_status prodstream_job_open(prodstream_job* job, const prodstream_stream_options* options,
                                      prodstream_stream** stream) {
  return guarded([&] {
    required(stream, "the place for the stream") = nullptr;
    const StreamOptions chosen = stream_options(required(options, "the options pointer"));
    *stream = new prodstream_stream{required(job, "the job").job.open(chosen)};
  });
}

prodstream_status prodstream_job_finish(prodstream_job* job) {
  return guarded([&] { required(job, "the job").job.finish(); });
}

void prodstream_job_abort(prodstream_job* job, const char* cause) {
  if (cause == nullptr) cause = "the program called prodstream_job_abort";
  if (job != nullptr) job->job.abort(cause);
  abort_world(cause);
}

void prodstream_job_free(prodstream_job* job) { delete job; }

int prodstream_uses_open_mpi() {
#ifdef OPEN_MPI
  return 1;
#else
  return 0;
#endif
}
