// Checks the C interface, as two workers and an aggregator.

#include <math.h>
#include <prodstream/prodstream.h>
#include <stdio.h>
#include <string.h>

static prodstream_job* job;

static void expect(int holds, const char* condition) {
  if (!holds) prodstream_job_abort(job, condition);
}
#define EXPECT(condition) expect(condition, "failed: " #condition)
#define OK(call) EXPECT((call) == PRODSTREAM_OK)
#define REFUSED(call, words) \
  EXPECT((call) == PRODSTREAM_INVALID_ARGUMENT && strstr(prodstream_last_error(), words) != NULL)

static void check_results(void) {
  const prodstream_result tiny = prodstream_result_from_double(0x1p-1000);
  const prodstream_result square = prodstream_result_multiply(tiny, tiny);
  const prodstream_result twice = prodstream_result_add(square, square);
  EXPECT(square.mantissa == 0.5 && square.exponent == -1999);
  EXPECT(prodstream_result_to_double(prodstream_result_divide(twice, square)) == 2);
  EXPECT(prodstream_result_subtract(square, twice).mantissa == -0.5);
  EXPECT(prodstream_result_negate(square).mantissa == -0.5);
  EXPECT(prodstream_result_compare(square, twice) == PRODSTREAM_LESS);
  EXPECT(prodstream_result_compare(twice, square) == PRODSTREAM_GREATER);
  EXPECT(prodstream_result_compare(twice, twice) == PRODSTREAM_EQUAL);
  EXPECT(prodstream_result_compare(prodstream_result_from_log(NAN), tiny) == PRODSTREAM_UNORDERED);
  EXPECT(strcmp(prodstream_result_to_string(square).text, "8.7098098162172167e-603") == 0);
}

static void check_rounds(void) {
  const double rows[2][2] = {{0x1p-600, 0x1p-600}, {3, 0.5}};
  prodstream_result results[2];
  OK(prodstream_job_allreduce(job, rows[0], 2, 2, PRODSTREAM_OP_PRODUCT, results));
  EXPECT(results[0].exponent == -2399 && prodstream_result_to_double(results[1]) == 2.25);
  OK(prodstream_job_allreduce(job, rows[1], 1, 2, PRODSTREAM_OP_SUM, results));
  EXPECT(prodstream_result_to_double(results[0]) == 7);
  REFUSED(prodstream_job_allreduce(job, rows[0], -1, 2, PRODSTREAM_OP_SUM, results), "-1 rows");
  REFUSED(prodstream_job_allreduce(job, rows[0], 2, 2, PRODSTREAM_OP_SUM, NULL), "null");

  const double x[] = {1e10, -(1e10 + 1)};
  const double y[] = {1e10, 1e10 - 1};
  double product = 0;
  OK(prodstream_job_dot(job, x, y, 2, &product));
  EXPECT(product == 2);
}

static const prodstream_output outputs[] = {{"a", 1, PRODSTREAM_OP_PRODUCT},
                                            {"b", 2, PRODSTREAM_OP_SUM}};
static const double weights[] = {2, 1, -2};
static const double table[2][3] = {{2, 3, 4}, {5, 6, 7}};

static void check_round_options(void) {
  prodstream_round_options options = {.outputs = outputs, .weights = weights, .total_width = 6};
  prodstream_result results[2][2];
  const int64_t powers[] = {1, 0};
  REFUSED(prodstream_job_allreduce_with(job, table[0], 2, 3, powers, &options, results[0]),
          "count");
  options.output_count = 2;
  OK(prodstream_job_allreduce_with(job, table[0], 2, 3, powers, &options, results[0]));
  EXPECT(prodstream_result_to_double(results[0][0]) == 64);
  EXPECT(prodstream_result_to_double(results[1][1]) == -16);
  options.op = PRODSTREAM_OP_SUM;
  REFUSED(prodstream_job_allreduce_with(job, table[0], 2, 3, NULL, &options, results[0]),
          "its own");

  double products[2];
  OK(prodstream_job_dot_rows(job, table[0], 2, 3, weights, 6, products));
  EXPECT(products[0] == -2 && products[1] == 4);
}

static const char* copy_points(void* calls, const double* points, int64_t count, int64_t dimension,
                               double* rows) {
  ++*(int*)calls;
  memcpy(rows, points, count * dimension * sizeof(double));
  return NULL;
}

static void check_serve(int rank) {
  const prodstream_round_options options = {.outputs = outputs, .output_count = 2, .random = 1};
  prodstream_server* server = NULL;
  int calls = 0;
  OK(prodstream_job_serve(job, 3, copy_points, &calls, &options, &server));
  EXPECT((server != NULL) == (rank == 0));
  if (server != NULL) {
    double values[2][2];
    prodstream_result results[2][2];
    OK(prodstream_server_evaluate(server, table[0], 2, 3, values[0], results[0]));
    EXPECT(fabs(values[0][1] - log(25)) < 1e-15 && values[1][0] == 14);
    EXPECT(prodstream_result_to_double(results[0][1]) == 25);
  }
  OK(prodstream_server_stop(server));
  EXPECT(calls == 1);
}

static void check_stream(int rank) {
  prodstream_stream_options options = {
      .states = 3, .width = 2, .gather = PRODSTREAM_GATHER_ROOT, .total_width = 4, .key = "a key"};
  prodstream_stream* stream = NULL;
  options.fold = (prodstream_fold)3;
  REFUSED(prodstream_job_open(job, &options, &stream), "fold");
  const double rows[2][2] = {{0, 1}, {NAN, 1}};
  REFUSED(prodstream_stream_push(stream, 0, rows[0], 2), "not open");

  options.fold = PRODSTREAM_FOLD_ON;
  OK(prodstream_job_open(job, &options, &stream));
  REFUSED(prodstream_stream_push(stream, 0, NULL, 2), "null");
  REFUSED(prodstream_stream_push_block(stream, 0, rows[0], 4, 1, NULL), "the width is 2");
  OK(prodstream_stream_push_block(stream, 0, rows[0], 2, 2, NULL));
  OK(prodstream_stream_push_scaled(stream, 2, (double[]){3, 1}, 2, -5000));
  prodstream_outcome outcome;
  OK(prodstream_stream_close(stream, &outcome));
  const prodstream_summary summary = outcome.summary;
  EXPECT(summary.states == 3 && summary.best_state == 2 && summary.seconds > 0);
  EXPECT(summary.zeros == 1 && summary.infinities == 0 && summary.nans == 1);
  EXPECT(summary.best.mantissa == 9.0 / 16 && summary.total.exponent == -9996);
  EXPECT(outcome.result_count == (rank == 0 ? 3 : 0));
  EXPECT(rank != 0 || outcome.results[2].exponent == -9996);
  EXPECT(prodstream_stream_close(stream, NULL) == PRODSTREAM_ERROR);
  prodstream_stream_free(stream);
}

int main(int argc, char** argv) {
  EXPECT(prodstream_job_create(MPI_COMM_WORLD, &job) == PRODSTREAM_ERROR && job == NULL);
  EXPECT(strstr(prodstream_last_error(), "MPI_Init") != NULL);
  MPI_Init(&argc, &argv);
  REFUSED(prodstream_job_create(MPI_COMM_NULL, &job), "MPI_COMM_NULL");
  OK(prodstream_job_create(MPI_COMM_WORLD, &job));
  int rank = 0;
  MPI_Comm_rank(prodstream_job_workers(job), &rank);
  prodstream_aggregator_info info;
  OK(prodstream_job_aggregator(job, &info));
  EXPECT(info.rank == 2 && strlen(info.host) > 0);

  check_results();
  check_rounds();
  check_round_options();
  check_serve(rank);
  check_stream(rank);
  OK(prodstream_job_finish(job));
  prodstream_job_free(job);
  puts("all checks passed");
  MPI_Finalize();
}
