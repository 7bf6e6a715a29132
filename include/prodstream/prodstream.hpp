#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "prodstream/rounds.hpp"
#include "prodstream/stream.hpp"

namespace prodstream {

namespace detail {
class Link;
class Rounds;
}  // namespace detail

class Likelihood;
class LikelihoodServer;
class Model;
struct ModelInputs;

struct AggregatorInfo {
  int rank = -1;  ///< In the communicator that the Job was given; -1 if none was launched.
  std::string host;
  std::string gpu;  ///< Empty if it reduces on the CPU.
};

/// A worker's place in a job. Make one after MPI_Init, and use it from one thread at a time: two
/// at once end the job.
///
/// A failure ends the job, and its finished states are stored. If all workers can be told, each
/// one's call throws an Error, and another job may follow. Otherwise every process is ended, as it
/// is by an exception that nobody catches. Until the job is over, SIGUSR1 stops it and does not
/// kill a worker.
class PRODSTREAM_API Job {
 public:
  /// Collective over `comm`, which is MPI_COMM_WORLD if an aggregator is launched. If none is, the
  /// first worker hosts one from the first open() on. The first worker's options count.
  explicit Job(MPI_Comm comm, const JobOptions& options = {});
  Job(Job&&) noexcept;
  /// Finishes the job if that was left out, or ends it if an exception is unwinding. If the other
  /// ranks do not finish within a few seconds, it leaves the rest to MPI_Finalize.
  ~Job();

  /// All ranks but the aggregator, in rank order. Use it wherever MPI_COMM_WORLD stood. The Job
  /// owns it.
  [[nodiscard]] MPI_Comm workers() const;

  /// Not collective. The first call may wait for the aggregator's GPU to start.
  [[nodiscard]] AggregatorInfo aggregator() const;

  /// This worker's place among the workers on its node, from 0.
  [[nodiscard]] int local_rank() const;

  /// Puts "rank R on HOST " and `text` in the aggregator's log, if there is one. Not collective.
  void log(std::string_view text);

  /// Collective. One stream is open at a time.
  [[nodiscard]] Stream open(const StreamOptions& options);

  /// Reduces `states` rows over all workers, and returns the results to each. The width,
  /// rows.size() / states, may differ by rank. Collective; stores nothing; needs no aggregator.
  [[nodiscard]] std::vector<Result> allreduce(std::span<const double> rows, std::int64_t states,
                                              Op op = Op::product);

  /// The same with outputs or weights. With one power of two for each state, the first output,
  /// which must be a product, counts as multiplied by 2^power.
  [[nodiscard]] Results allreduce(std::span<const double> rows, std::int64_t states,
                                  const RoundOptions& options,
                                  std::span<const std::int64_t> powers_of_two = {});

  /// The inner product over all workers, correctly rounded. Collective. With `total_width`, the
  /// workers' lengths must add up to it.
  [[nodiscard]] double dot(std::span<const double> x, std::span<const double> y,
                           std::optional<std::int64_t> total_width = {});

  /// The same for each row of a matrix, in one collective.
  [[nodiscard]] std::vector<double> dot(std::span<const double> matrix, std::int64_t rows,
                                        std::span<const double> vector,
                                        std::optional<std::int64_t> total_width = {});

  /// Collective. The first worker gets a Server at once. The others evaluate its points until it
  /// stops, and then get one that is false. `terms` writes rows of this rank's `width`; an
  /// exception from it fails the call on every worker.
  [[nodiscard]] Server serve(std::int64_t width, Terms terms, const RoundOptions& options = {});

  /// The same for a likelihood that was made with this job; see likelihood.hpp.
  [[nodiscard]] LikelihoodServer serve(const Likelihood& likelihood);

  /// Waits until the results file is written. Collective; call it before MPI_Finalize.
  void finish();

  /// Ends the whole job from this rank alone: the aggregator logs `cause` and stores the finished
  /// states, and every process exits.
  [[noreturn]] void abort(std::string_view cause);

 private:
  friend class detail::Rounds;
  std::shared_ptr<detail::Link> link_;
  std::unique_ptr<detail::Rounds> rounds_;
};

/// The run_model of model.hpp, on the ranks of `comm` alone.
PRODSTREAM_API void run_model(MPI_Comm comm, Model& model, const ModelInputs& inputs,
                              const JobOptions& options = {});

namespace detail::formula {
struct Definition;
/// The same for the run_model of formula.hpp, which does not include MPI.
PRODSTREAM_API void run_formula(MPI_Comm comm, const Definition& definition,
                                const ModelInputs& inputs, const JobOptions& options);
}  // namespace detail::formula

}  // namespace prodstream
