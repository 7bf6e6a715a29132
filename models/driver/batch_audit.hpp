#pragma once

#include "models/driver/call_pace.hpp"
#include "models/driver/evaluator.hpp"

namespace prodstream::detail {

/// Makes sure that a model gives a state the same in a batch as alone, and calls it state by state
/// if it does not. Now and then it tries a state alone before its batch comes. That also shows
/// when costly states lie ahead, which then get small batches.
class BatchAudit {
 public:
  /// The factors of a `random` model are not compared.
  BatchAudit(Evaluator& evaluator, const StreamInfo& info, bool random, int workers);

  /// As Computer::compute(). `rest` is what is left of a piece.
  std::int64_t compute(Range rest, const Ring& to, double& time);
  /// A finding of one of those states, if that cost next to nothing.
  [[nodiscard]] const std::optional<Finding>& seen() const { return seen_; }
  /// The last call's seconds for each of its states.
  [[nodiscard]] double state_seconds() const { return state_seconds_; }

  /// Returns whether they agree. If not, the model is called state by state from now on. `again`
  /// computes the state alone once more, and an Error is thrown if that differs too.
  bool compare(const Finding& alone, const Finding& in_batch,
               const std::function<std::optional<Finding>()>& again);

  [[nodiscard]] const FindingComparer& comparer() const { return comparer_; }
  /// For each output, the greatest distance that was seen, but for gross ones.
  [[nodiscard]] const std::vector<double>& noise() const { return noise_; }
  /// Whether the model mixed states grossly, after batches that were not compared.
  [[nodiscard]] bool missed_mixing() const { return missed_mixing_; }

 private:
  static constexpr double lookahead_share = 0.005;

  bool look_ahead(Range rest, std::int64_t batch_states);
  [[nodiscard]] double try_price() const;
  [[nodiscard]] std::int64_t usual_batch() const;
  bool compare_with_batch(const Finding& alone, const Finding& in_batch);
  bool check(Range batch, const Ring& to, bool suspect, bool has_ahead_state);
  bool check_suspect(Range batch, const Ring& to);
  [[nodiscard]] std::optional<std::size_t> differing_output(const Finding& a,
                                                            const Finding& b) const;

  Evaluator& evaluator_;
  bool random_;
  FindingComparer comparer_;
  std::vector<double> noise_;
  CallPace pace_;
  CallBudget lookahead_budget_{10, lookahead_share};
  CallBudget suspect_budget_{24, 0.01};
  double try_seconds_ = HUGE_VAL;  ///< The least that a state alone has taken.
  double state_seconds_ = HUGE_VAL;
  std::int64_t next_state_ = -1;
  std::int64_t ahead_state_ = -1;
  std::optional<Finding> ahead_finding_;
  std::optional<Finding> seen_;
  bool last_was_suspect_ = false;
  bool any_uncompared_;  ///< Of the batches so far, on any worker.
  bool gross_ = false;   ///< Whether the last disagreement was beyond any solver's error.
  bool missed_mixing_ = false;
};

}  // namespace prodstream::detail
