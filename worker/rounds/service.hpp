#pragma once

#include "worker/rounds/rounds.hpp"
#include "worker/rounds/serve_audit.hpp"
#include "worker/rounds/serve_session.hpp"

namespace prodstream::detail {

/// One worker's rows for some points, one after another. They last until its next points.
struct ServedRows {
  std::span<const double> factors;
  const DeviceRows* on_device = nullptr;  ///< If they lie there instead.
};

using RowSource = std::function<ServedRows(const Points&)>;

/// The source for `terms` that write rows of this width.
RowSource rows_written_by(Rounds& rounds, Terms terms, std::int64_t width);

/// One worker's part in Job::serve. Each evaluation is two rounds: the points, then the rows.
class Service {
 public:
  Service(Rounds& rounds, RowSource source, RoundOptions options);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() = default;

  /// The first worker gets its Service at once. The others serve it until it stops, and get null.
  static std::unique_ptr<Service> start(Rounds& rounds, RowSource source, RoundOptions options);

  /// On the first worker. The results lie as those of Rounds::allreduce do, until the next call.
  const std::vector<Result>& evaluate(std::span<const double> values, std::int64_t count);
  void stop();
  /// As ServeSession::leave.
  void leave() noexcept;

  [[nodiscard]] const RoundOptions& options() const { return options_; }

 private:
  void evaluate_together(const Points& points, std::vector<Result>& results);
  void evaluate_one_by_one(const Points& points);
  void take_rows(const Points& points);
  void reduce(rounds::Kind kind, std::int64_t count, std::vector<Result>& results);
  void require_unchanged();
  ServeAudit::Sample sample(std::span<const double> point, bool latest);

  Rounds& rounds_;
  Link& link_ = rounds_.link();
  RowSource source_;
  RoundOptions options_;
  ServedRows rows_;
  std::vector<Result> results_;
  std::optional<ServeAudit> audit_;
  bool one_by_one_ = false;
  std::optional<ServeSession> session_;  ///< On the first worker.
};

/// Writes what an optimiser wants of each result: a sum as it is, and else the logarithm, which is
/// NaN for a negative product. Each output has `states` results.
void served_values(const RoundOptions& options, std::int64_t states, const Result* results,
                   double* values);

}  // namespace prodstream::detail
