#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "prodstream/options.hpp"
#include "prodstream/summary.hpp"

namespace prodstream {

namespace detail {
class PushStream;
}

struct Outcome {
  Summary summary;              ///< Of the first output. It is the same on every worker.
  std::vector<Result> results;  ///< One a state, where StreamOptions::gather asks for them.
  Outputs outputs = {};         ///< The same for each output that has a name.
};

/// One run of states. Every worker pushes its row for each state, in order, and then closes.
///
/// A push may wait for other ranks, as MPI_Reduce may, and the row is free again on return.
/// Misuse (a gap, a repeat, a wrong width, an early close) ends the whole job: the aggregator
/// stores the finished states, and then the call throws an Error.
///
/// As a Stream goes, it closes if that was left out, or ends the job if an exception is unwinding.
class PRODSTREAM_API Stream {
 public:
  /// Where to start: 0, unless the run resumes. It then lies before the first state that is not
  /// stored, mostly by three, and those are compared with what is stored. Pushes of earlier states
  /// are dropped, so a loop may start anywhere from 0 to here.
  [[nodiscard]] std::int64_t first_state() const;

  /// This rank's factors for `state`. The first output, if it is a product, counts as multiplied by
  /// 2^power_of_two.
  void push(std::int64_t state, std::span<const double> row, std::int64_t power_of_two = 0);
  /// The same with a value for each of StreamOptions::parameters, which is the same on all workers.
  void push(std::int64_t state, std::span<const double> row, std::int64_t power_of_two,
            std::span<const double> parameters);

  /// Whole rows for consecutive states, with one power of two each or none, and their parameters
  /// state by state.
  void push_block(std::int64_t first_state, std::span<const double> rows,
                  std::span<const std::int64_t> powers_of_two = {},
                  std::span<const double> parameters = {});

  /// Lends a buffer for the next state's row, to fill and push. It starts as NaN.
  [[nodiscard]] std::span<double> row(std::int64_t state);

  /// Waits until the states pushed so far are in the journal, and gives every worker the results
  /// since the last sync. Collective. Until a resumed run has pushed, each sync ends where the
  /// stored run's did, or else at first_state(). `end` says otherwise.
  Results sync(std::optional<std::int64_t> end = {});

  /// Waits until all states are reduced and in the journal. Collective.
  Outcome close();

 private:
  friend class Job;
  friend class detail::PushStream;
  struct PRODSTREAM_API Leave {
    void operator()(detail::PushStream* stream) const noexcept;
  };
  explicit Stream(detail::PushStream* implementation) : implementation_(implementation) {}

  std::unique_ptr<detail::PushStream, Leave> implementation_;
};

}  // namespace prodstream
