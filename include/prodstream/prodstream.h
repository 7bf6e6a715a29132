#ifndef PRODSTREAM_PRODSTREAM_H
#define PRODSTREAM_PRODSTREAM_H

// The C interface (C99). It mirrors prodstream.hpp, whose contracts hold here too.

#include <mpi.h>
#include <stdint.h>

#define PRODSTREAM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum prodstream_status {
  PRODSTREAM_OK = 0,
  /// The call could not be done. After misuse of a stream the job is over; free it, and make
  /// another.
  PRODSTREAM_ERROR = 1,
  /// A null pointer, a negative count or the like. Nothing was done, and the job can go on.
  PRODSTREAM_INVALID_ARGUMENT = 2,
  PRODSTREAM_OUT_OF_MEMORY = 3
} prodstream_status;

/// Why this thread's latest failed call failed. The text lasts until the next one fails.
PRODSTREAM_API const char* prodstream_last_error(void);

// Results

/// The number mantissa * 2^exponent. Its operations round once, and never leave its range.
typedef struct prodstream_result {
  double mantissa;  ///< Magnitude in [0.5, 1); or 0, inf or NaN, with exponent 0.
  int64_t exponent;
  double log_abs;  ///< The natural logarithm of the magnitude.
} prodstream_result;

typedef struct prodstream_result_text {
  char text[48];
} prodstream_result_text;

typedef enum prodstream_order {
  PRODSTREAM_LESS = -1,
  PRODSTREAM_EQUAL = 0,
  PRODSTREAM_GREATER = 1,
  PRODSTREAM_UNORDERED = 2  ///< One of the two is NaN.
} prodstream_order;

PRODSTREAM_API prodstream_result prodstream_result_from_double(double value);
/// e^log.
PRODSTREAM_API prodstream_result prodstream_result_from_log(double log);
/// The nearest double, which is 0 or inf outside a double's range.
PRODSTREAM_API double prodstream_result_to_double(prodstream_result a);
/// 17 digits and any decimal exponent, such as "8.6844275850000000e-450".
PRODSTREAM_API prodstream_result_text prodstream_result_to_string(prodstream_result a);
PRODSTREAM_API prodstream_result prodstream_result_negate(prodstream_result a);
PRODSTREAM_API prodstream_result prodstream_result_add(prodstream_result a, prodstream_result b);
PRODSTREAM_API prodstream_result prodstream_result_subtract(prodstream_result a,
                                                            prodstream_result b);
PRODSTREAM_API prodstream_result prodstream_result_multiply(prodstream_result a,
                                                            prodstream_result b);
PRODSTREAM_API prodstream_result prodstream_result_divide(prodstream_result a, prodstream_result b);
PRODSTREAM_API prodstream_order prodstream_result_compare(prodstream_result a, prodstream_result b);

// Options and outcomes

typedef enum prodstream_op {
  PRODSTREAM_OP_PRODUCT,
  PRODSTREAM_OP_LOG_PRODUCT,  ///< The factors are logarithms.
  PRODSTREAM_OP_SUM
} prodstream_op;

typedef enum prodstream_fold {
  PRODSTREAM_FOLD_AUTOMATIC,
  PRODSTREAM_FOLD_ON,
  PRODSTREAM_FOLD_OFF
} prodstream_fold;

typedef enum prodstream_gather {
  PRODSTREAM_GATHER_NONE,
  PRODSTREAM_GATHER_ROOT,
  PRODSTREAM_GATHER_ALL
} prodstream_gather;

/// One of several results that a state has. A row is its outputs' parts, end to end.
typedef struct prodstream_output {
  const char* name;
  int64_t width;  ///< This rank's factors for it.
  /// Each output has its own. Leave the op of the stream or round 0, or make it the first output's.
  prodstream_op op;
} prodstream_output;

/// Zero is each member's default. All workers give the same, but for the widths and the weights.
typedef struct prodstream_round_options {
  prodstream_op op;
  const prodstream_output* outputs;
  int64_t output_count;
  /// One for each factor of this rank's row, or null. A weight is a whole power for a product, and
  /// any factor for a log_product or a sum. A weight of 0 leaves its factor out.
  const double* weights;
  int64_t total_width;  ///< Unless it is 0, refuse to run if the widths do not add up to it.
  int random;  ///< For serve: the factors differ from call to call, so no point is compared.
} prodstream_round_options;

/// The number of states of a stream that ends where it is closed.
#define PRODSTREAM_OPEN_ENDED INT64_MAX

/// Zero is each member's default. All workers give the same, but for the widths and the weights.
typedef struct prodstream_stream_options {
  const char* name;  ///< Unique in the job; null stands for "scan".
  int64_t states;
  int64_t width;  ///< This rank's factors a state. A rank of width 0 need not push.
  prodstream_op op;
  prodstream_fold fold;
  prodstream_gather gather;
  int64_t total_width;  ///< Unless it is 0, refuse to run if the widths do not add up to it.
  const char* key;      ///< Names the inputs; a resume must match it.
  /// Several results a state. `width` is then their widths' sum, and may be left 0.
  const prodstream_output* outputs;
  int64_t output_count;
  const double* weights;  ///< As those of a round.
  /// The names of the values that are pushed with each state, and stored with its results.
  const char* const* parameters;
  int64_t parameter_count;
  int random;  ///< Whether the factors differ from run to run. A resume then compares none.
} prodstream_stream_options;

/// For the aggregator that the first worker hosts. A launched aggregator's own options win. Zero is
/// each member's default.
typedef struct prodstream_job_options {
  /// FILE.h5 or FILE.csv. Without it, results that nobody gathers go to a new file.
  const char* output;
  int resume;
  int overwrite;
  const char* device;  ///< As --device: auto, cpu, gpu or gpu:N.
  const char* memory;  ///< As --memory, such as "512M".
  /// Any other options of prodstream-aggregator, word by word.
  const char* const* arguments;
  int64_t argument_count;
  int quiet;  ///< Only warnings and errors are logged.
} prodstream_job_options;

/// A stream in brief, the same on every worker. It skips NaN states.
typedef struct prodstream_summary {
  int64_t states;
  int64_t best_state;  ///< The first state with the largest result; -1 if there is none.
  prodstream_result best;
  prodstream_result total;  ///< The sum over states.
  int64_t zeros;
  int64_t infinities;
  int64_t nans;
  double seconds;
} prodstream_summary;

typedef struct prodstream_outcome {
  prodstream_summary summary;
  const prodstream_result* results;  ///< The stream owns them, until it is freed.
  int64_t result_count;              ///< One a state where they are gathered, and else 0.
  /// outputs[output][state], in the order of the options; null if they name none.
  const prodstream_result* const* outputs;
} prodstream_outcome;

/// The results of consecutive states. The stream owns them, until its next sync or its close.
typedef struct prodstream_synced {
  int64_t first_state;
  const prodstream_result* results;  ///< The first output's, from first_state on.
  int64_t result_count;
  const prodstream_result* const* outputs;  ///< As those of an outcome.
} prodstream_synced;

/// The job owns the texts.
typedef struct prodstream_aggregator_info {
  int rank;  ///< In the communicator that the job was given; -1 if none was launched.
  const char* host;
  const char* gpu;  ///< Empty if it reduces on the CPU.
} prodstream_aggregator_info;

// Jobs

typedef struct prodstream_job prodstream_job;
typedef struct prodstream_stream prodstream_stream;

/// After MPI_Init. Collective over `comm`, which is MPI_COMM_WORLD if an aggregator is launched. If
/// none is, the first worker hosts one.
PRODSTREAM_API prodstream_status prodstream_job_create(MPI_Comm comm, prodstream_job** job);
/// The same with options, of which the first worker's count.
PRODSTREAM_API prodstream_status prodstream_job_create_with(MPI_Comm comm,
                                                            const prodstream_job_options* options,
                                                            prodstream_job** job);
/// All ranks but the aggregator, in rank order. Use it wherever MPI_COMM_WORLD stood. The job owns
/// it. MPI_COMM_NULL for a null job.
PRODSTREAM_API MPI_Comm prodstream_job_workers(const prodstream_job* job);

/// The same three with Fortran's handles, which other languages can pass whatever the MPI. Under
/// MPI's standard ABI they are those of MPI_Comm_toint.
PRODSTREAM_API prodstream_status prodstream_job_create_f(int comm, prodstream_job** job);
PRODSTREAM_API prodstream_status prodstream_job_create_with_f(int comm,
                                                              const prodstream_job_options* options,
                                                              prodstream_job** job);
PRODSTREAM_API int prodstream_job_workers_f(const prodstream_job* job);
/// Whether the library was built with Open MPI, for a language that loads an MPI of its own.
PRODSTREAM_API int prodstream_uses_open_mpi(void);

PRODSTREAM_API prodstream_status prodstream_job_aggregator(prodstream_job* job,
                                                           prodstream_aggregator_info* info);

/// Collective. One stream is open at a time.
PRODSTREAM_API prodstream_status prodstream_job_open(prodstream_job* job,
                                                     const prodstream_stream_options* options,
                                                     prodstream_stream** stream);

/// Waits until the results file is written. Collective; call it before MPI_Finalize.
PRODSTREAM_API prodstream_status prodstream_job_finish(prodstream_job* job);

/// Ends the whole job from this rank alone: the aggregator logs `cause` and stores the finished
/// states, and every process exits. With a null job it prints the cause and calls MPI_Abort.
PRODSTREAM_API __attribute__((noreturn)) void prodstream_job_abort(prodstream_job* job,
                                                                   const char* cause);

/// Finishes the job if that was left out. Null is allowed.
PRODSTREAM_API void prodstream_job_free(prodstream_job* job);

// Rounds

/// Reduces `states` rows over all workers into `states` results on each. The width may differ by
/// rank. Collective; stores nothing; needs no aggregator.
PRODSTREAM_API prodstream_status prodstream_job_allreduce(prodstream_job* job, const double* rows,
                                                          int64_t states, int64_t width,
                                                          prodstream_op op,
                                                          prodstream_result* results);

/// The same with options. `powers_of_two` has one for each state's first output, or is null. With
/// outputs, the results are results[output_count][states].
PRODSTREAM_API prodstream_status
prodstream_job_allreduce_with(prodstream_job* job, const double* rows, int64_t states,
                              int64_t width, const int64_t* powers_of_two,
                              const prodstream_round_options* options, prodstream_result* results);

/// The inner product over all workers, correctly rounded. Collective.
PRODSTREAM_API prodstream_status prodstream_job_dot(prodstream_job* job, const double* x,
                                                    const double* y, int64_t count,
                                                    double* product);

/// The same for each row of matrix[rows][count]. Unless `total_width` is 0, the workers' counts
/// must add up to it.
PRODSTREAM_API prodstream_status prodstream_job_dot_rows(prodstream_job* job, const double* matrix,
                                                         int64_t rows, int64_t count,
                                                         const double* vector, int64_t total_width,
                                                         double* products);

/// Writes this rank's rows[count][width] for points[count][dimension]. It returns null, or else a
/// message, with which the job ends.
typedef const char* (*prodstream_terms)(void* context, const double* points, int64_t count,
                                        int64_t dimension, double* rows);
typedef struct prodstream_server prodstream_server;

/// Collective. The first worker gets a server at once. The others evaluate its points until it
/// stops, and then get null. `options` may be null.
PRODSTREAM_API prodstream_status prodstream_job_serve(prodstream_job* job, int64_t width,
                                                      prodstream_terms terms, void* context,
                                                      const prodstream_round_options* options,
                                                      prodstream_server** server);

/// Has all workers evaluate points[count][dimension]. A value is a sum as it is, and else the
/// result's logarithm. `values` and `results` take one for each point, or with outputs
/// [output_count][count]; either may be null.
PRODSTREAM_API prodstream_status prodstream_server_evaluate(prodstream_server* server,
                                                            const double* points, int64_t count,
                                                            int64_t dimension, double* values,
                                                            prodstream_result* results);

/// Lets the other workers go on, and frees the server. Null is allowed.
PRODSTREAM_API prodstream_status prodstream_server_stop(prodstream_server* server);

// Streams. States are numbered from 0, and pushed in order.

/// Where to start: 0, unless the run resumes. It then lies a few states before the first one
/// that is not stored. -1 for a null stream.
PRODSTREAM_API int64_t prodstream_stream_first_state(const prodstream_stream* stream);

/// This rank's `width` factors for `state`. The row is free again on return.
PRODSTREAM_API prodstream_status prodstream_stream_push(prodstream_stream* stream, int64_t state,
                                                        const double* row, int64_t width);

/// The same where the first output, a product, counts as multiplied by 2^power_of_two.
PRODSTREAM_API prodstream_status prodstream_stream_push_scaled(prodstream_stream* stream,
                                                               int64_t state, const double* row,
                                                               int64_t width, int64_t power_of_two);

/// rows[states][width], for consecutive states. `powers_of_two` has one a state, or is null.
PRODSTREAM_API prodstream_status prodstream_stream_push_block(prodstream_stream* stream,
                                                              int64_t first_state,
                                                              const double* rows, int64_t states,
                                                              int64_t width,
                                                              const int64_t* powers_of_two);

/// The same with parameters[states][parameter_count], which are the same on all workers. It serves
/// for a single state too.
PRODSTREAM_API prodstream_status prodstream_stream_push_with_parameters(
    prodstream_stream* stream, int64_t first_state, const double* rows, int64_t states,
    int64_t width, const int64_t* powers_of_two, const double* parameters);

/// Lends a buffer for the next state's row, to fill and push. It starts as NaN.
PRODSTREAM_API prodstream_status prodstream_stream_row(prodstream_stream* stream, int64_t state,
                                                       double** row);

/// Waits until the states pushed so far are in the journal, and gives every worker the results
/// since the last sync. Collective. `synced` may be null.
PRODSTREAM_API prodstream_status prodstream_stream_sync(prodstream_stream* stream,
                                                        prodstream_synced* synced);

/// The same for a resumed run that skips stored states: it has come as far as `end`.
PRODSTREAM_API prodstream_status prodstream_stream_sync_to(prodstream_stream* stream, int64_t end,
                                                           prodstream_synced* synced);

/// Waits until all states are reduced and in the journal. Collective. `outcome` may be null.
PRODSTREAM_API prodstream_status prodstream_stream_close(prodstream_stream* stream,
                                                         prodstream_outcome* outcome);

/// Closes the stream if that was left out, and frees its results. Null is allowed.
PRODSTREAM_API void prodstream_stream_free(prodstream_stream* stream);

#ifdef __cplusplus
}
#endif

#endif
