#pragma once

#include <map>
#include <mutex>
#include <set>

#include "aggregator/audit/stored_survey.hpp"
#include "aggregator/control/plan.hpp"

namespace prodstream::detail {

/// The aggregator's half of the audit, which keeps one stream from mixing two computations.
/// prodstream cannot see a program's inputs or code, so a few states must come out the same on each
/// worker, and as they are stored. AuditedComputer is the half on a model's workers.
///
/// compare() runs on the storing thread, and all else on the event loop. `store` may be null.
class Auditor {
 public:
  Auditor(const StreamPlan& plan, Store* store);

  /// Give it each stored chunk, in order, and then call choose().
  void see_stored(const Chunk& chunk);
  void choose(std::int64_t best_state);

  /// The states from here to the last stored one are computed again, or others in their places.
  [[nodiscard]] std::int64_t first_state() const { return first_state_; }
  /// Says what the workers have to compute again, or to check.
  void instruct(protocol::Opened& opened) const;

  /// Throws an Error unless the chunk's states are as they are stored.
  void compare(const Chunk& chunk) const;
  /// Throws an Error unless they agree with the other workers' and with what is stored.
  void receive(int rank, const protocol::Findings& findings);
  /// That worker's states are about to be stored.
  void see_frame(int rank) { unaudited_frames_ = unaudited_frames_ || !audited_.contains(rank); }

 private:
  struct FirstFinding {
    int rank;
    Finding finding;
  };

  [[nodiscard]] double tolerance(std::size_t output, double of_doubles) const;
  void compare(std::int64_t state, std::size_t output, const Result& stored,
               const Result& computed) const;
  void compare_parameters(const Chunk& stored, const double* computed) const;
  void compare(const FirstFinding& first, int rank, const Finding& finding);
  [[noreturn]] void refuse_resume(std::string_view what, std::string_view stored,
                                  std::string_view computed) const;

  const StreamPlan& plan_;
  Store* store_;
  std::vector<OutputInfo> outputs_;
  StoredSurvey survey_;
  std::int64_t stored_states_ = 0;
  ParameterDigest stored_parameters_;
  std::int64_t first_state_ = 0;
  std::vector<Result> small_sums_;  ///< For each output.
  /// A model's. The first ones stand in for the states from first_state_ on.
  std::vector<std::int64_t> chosen_;
  std::map<std::int64_t, std::vector<Result>> stored_;  ///< Their results.

  mutable std::mutex mutex_;  ///< For the next two.
  FindingComparer comparer_;
  std::vector<double> noise_;

  std::map<std::int64_t, FirstFinding> first_findings_;  ///< The first finding of each state.
  std::set<int> audited_;
  bool unaudited_frames_ = false;
  bool told_state_by_state_ = false;
};

}  // namespace prodstream::detail
