#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "prodstream/prodstream.hpp"
#include "worker/device/device_rows.hpp"
#include "worker/rounds/waiter.hpp"
#include "worker/rows/row_plan.hpp"

namespace prodstream::detail {

class BinnedSum;

namespace rounds {
class Steps;
}

/// Reductions among the workers alone. Each call is collective, and misuse fails it on every
/// worker.
class Rounds {
 public:
  /// Collective. The shared memory is made at the first round.
  explicit Rounds(Link& link);
  ~Rounds();
  /// For the bindings.
  static Rounds& of(const Job& job) { return *job.rounds_; }

  [[nodiscard]] Link& link() const { return link_; }

  /// How many results allreduce() writes.
  std::int64_t results_for(rounds::Kind kind, std::int64_t states, const RoundOptions& options);
  /// Writes each state's result for the first output, then for the second, and so on.
  void allreduce(rounds::Kind kind, std::span<const double> rows, std::int64_t states,
                 const RoundOptions& options, std::span<const std::int64_t> powers,
                 Result* results);
  /// The same, into a vector.
  std::vector<Result> allreduce(rounds::Kind kind, std::span<const double> rows,
                                std::int64_t states, const RoundOptions& options,
                                std::span<const std::int64_t> powers = {});
  /// The same for rows in device memory, which are folded there.
  void allreduce(rounds::Kind kind, const DeviceRows& rows, const RoundOptions& options,
                 std::span<const std::int64_t> powers, Result* results);
  PRODSTREAM_API Results allreduce(const DeviceRows& rows, const RoundOptions& options,
                                   std::span<const std::int64_t> powers);

  /// One product for each row of the matrix.
  void dot(std::span<const double> matrix, std::span<const double> vector,
           std::optional<std::int64_t> total_width, std::span<double> products);

  /// Merges each sum with those of the other workers, who must all give the same digest.
  void merge(std::span<BinnedSum> sums, std::uint64_t digest);

  /// The first worker sends what the others receive: points, or none to stop them. Received
  /// values last until the next call.
  void send_points(const std::optional<Points>& points);
  std::optional<Points> receive_points();

 private:
  rounds::Call begin(rounds::Kind kind);
  /// Checks a round of rows, and describes it in `call`, which has its states and width.
  const RowPlan& describe(rounds::Call& call, const RoundOptions& options,
                          std::span<const std::int64_t> powers);
  std::int64_t checked_total(rounds::Kind kind, std::optional<std::int64_t> total_width);
  void check_powers(std::span<const std::int64_t> powers, std::int64_t states, Op op);
  const RowPlan& plan_for(rounds::Kind kind, const RoundOptions& options, std::int64_t width);
  rounds::Steps& steps(const rounds::Call& call);

  Link& link_;
  rounds::Waiter waiter_;
  std::unique_ptr<rounds::Steps> steps_;
  std::optional<RowPlan> plan_;  ///< It is kept for as long as rounds come with the same options.
  RoundOptions planned_;
  std::vector<double> points_;
};

/// Sorts what Rounds::allreduce gave.
Results by_outputs(const RoundOptions& options, std::vector<Result> results);

}  // namespace prodstream::detail
