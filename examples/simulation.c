// A simulation that needs 10,000 products back on every rank in each iteration.
//   mpirun -n 4 simulation_c
//
// It tracks a drifting source with a grid filter. Each rank holds some of the sensors. In each
// iteration a candidate position's weight is multiplied by its likelihood over all sensors, which
// is far below the range of a double.

#include <math.h>
#include <prodstream/prodstream.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATES = 10000, SENSORS = 600, ITERATIONS = 5 };

static prodstream_job* job;

static void check(prodstream_status status) {
  if (status != PRODSTREAM_OK) prodstream_job_abort(job, prodstream_last_error());
}

/// The source starts at 3, and drifts by 0.1 an iteration. The sensors have Cauchy errors.
static double reading(int sensor, int iteration) {
  return 3 + 0.1 * iteration + tan(acos(-1) * ((sensor + 0.5) / SENSORS - 0.5));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  check(prodstream_job_create(MPI_COMM_WORLD, &job));
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(prodstream_job_workers(job), &rank);
  MPI_Comm_size(prodstream_job_workers(job), &ranks);

  const double pi = acos(-1);
  const int first = SENSORS * rank / ranks;
  const int width = SENSORS * (rank + 1) / ranks - first;
  double* rows = malloc(sizeof(double) * STATES * (width + 1));
  if (rows == NULL) prodstream_job_abort(job, "out of memory");
  static double readings[SENSORS];
  static double positions[STATES];
  static prodstream_result weights[STATES];
  static prodstream_result likelihoods[STATES];
  for (int state = 0; state < STATES; ++state) {
    positions[state] = state / 1000.0;
    weights[state] = prodstream_result_from_double(1);
  }

  for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
    for (int i = 0; i < width; ++i) readings[i] = reading(first + i, iteration);
    for (int state = 0; state < STATES; ++state) {
      for (int i = 0; i < width; ++i) {
        const double error = readings[i] - positions[state];
        rows[state * width + i] = 1 / (pi * (1 + error * error));
      }
    }
    // This one call replaces the loop that multiplies each row, and MPI_Allreduce.
    check(prodstream_job_allreduce(job, rows, STATES, width, PRODSTREAM_OP_PRODUCT, likelihoods));

    // Every rank has the same bits, so all take the same step.
    int best = 0;
    for (int state = 0; state < STATES; ++state) {
      weights[state] = prodstream_result_multiply(weights[state], likelihoods[state]);
      if (prodstream_result_compare(weights[state], weights[best]) == PRODSTREAM_GREATER) {
        best = state;
      }
    }
    if (rank == 0) {
      printf("iteration %d: position %.3f, weight %s\n", iteration, positions[best],
             prodstream_result_to_string(weights[best]).text);
    }
    for (int state = 0; state < STATES; ++state) positions[state] += 0.1;
  }

  free(rows);
  check(prodstream_job_finish(job));
  prodstream_job_free(job);
  MPI_Finalize();
}
