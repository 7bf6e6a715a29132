// A program whose library uses prodstream: it outlives each failure, and then runs a sound job.

#include <prodstream/prodstream.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// One stream of ten states, of which the last rank may leave one out.
static prodstream_status run_job(const char* output, int64_t skipped) {
  const prodstream_job_options where = {.output = output, .resume = 1, .quiet = 1};
  const prodstream_stream_options what = {.states = 10, .width = 1};
  const double row[] = {2};
  prodstream_job* job = NULL;
  prodstream_stream* stream = NULL;
  int rank = 0;
  int ranks = 0;
  prodstream_status status = prodstream_job_create_with(MPI_COMM_WORLD, &where, &job);
  MPI_Comm_rank(prodstream_job_workers(job), &rank);
  MPI_Comm_size(prodstream_job_workers(job), &ranks);
  if (!status) status = prodstream_job_open(job, &what, &stream);
  for (int64_t state = 0; state < 10 && !status; ++state) {
    if (state != skipped || rank != ranks - 1)
      status = prodstream_stream_push(stream, state, row, 1);
  }
  if (!status) status = prodstream_stream_close(stream, NULL);
  if (!status) status = prodstream_job_finish(job);
  prodstream_stream_free(stream);
  prodstream_job_free(job);
  return status;
}

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s, but the last error is: %s\n", what, prodstream_last_error());
  exit(3);
}

typedef void (*Handler)(int);

static Handler handler_of(int number) {
  const Handler handler = signal(number, SIG_DFL);
  signal(number, handler);
  return handler;
}

/// MPICH has a handler of its own.
static Handler of_mpi = SIG_DFL;

static void require_error(prodstream_status status, const char* cause) {
  require(status == PRODSTREAM_ERROR && strstr(prodstream_last_error(), cause) != NULL, cause);
  require(handler_of(SIGUSR1) == of_mpi && handler_of(SIGTERM) == SIG_DFL,
          "no handler should be left");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  of_mpi = handler_of(SIGUSR1);
  require_error(run_job("no-such-folder/scan.h5", -1), "no-such-folder");
  require_error(run_job("scan.txt", -1), "must end in .h5 or .csv");
  require_error(run_job("scan.h5", 6), "skipped state 6");
  if (argc == 1) require(run_job("scan.h5", -1) == PRODSTREAM_OK, "a sound job should follow");
  puts("the host lives");
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
