#pragma once

#include <set>

#include "models/driver/batch_audit.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// A worker's half of the audit of a model that prodstream cannot look into. After its first state,
/// it computes a few states from all over the scan, alone and then in a batch. The aggregator
/// compares these probes with the other workers' and with what is stored (aggregator/audit), so no
/// worker waits for another. The dearer the model is, the fewer the probes.
class Audit {
 public:
  /// It returns whether the stream still needs this worker.
  using KeepInTouch = std::function<bool()>;

  Audit(Link& link, Evaluator& evaluator, const protocol::Open& stream,
        const protocol::Opened& opened, KeepInTouch keep_in_touch);

  void count_loading(double seconds) { loading_seconds_ = seconds; }
  /// See BatchAudit::compute().
  std::int64_t compute(Range rest, const Ring& to, double& time);
  /// Call it before those states are sent. Returns the seconds that it spent on probes.
  double report();
  /// The first worker computes the best state once more, if that is cheap. It throws an Error if
  /// that is not as stored, and warns if a product has negative factors there.
  void check_best(const Summary& summary);

 private:
  [[nodiscard]] std::vector<std::int64_t> probe_states() const;
  [[nodiscard]] double probe_seconds(std::int64_t shards) const;
  [[nodiscard]] double job_seconds() const;
  [[nodiscard]] bool has_batches() const;
  [[nodiscard]] bool may_begin() const;
  bool probe_alone();
  void probe_batches(double seconds_alone);
  std::vector<Finding> examine(std::span<const std::int64_t> states, std::int64_t shards);
  std::optional<Finding> examine(std::int64_t state, std::int64_t shards);
  void note_negatives(const Finding& finding);

  Link& link_;
  Evaluator& evaluator_;
  const protocol::Open& stream_;
  const protocol::Opened& opened_;
  KeepInTouch keep_in_touch_;
  BatchAudit batches_;
  /// A probe is of the first shard, or of all if it is to be compared with stored results.
  std::int64_t probed_shards_;
  double loading_seconds_ = 0;
  std::int64_t calls_ = 0;
  std::set<std::int64_t> failed_;  ///< Probes that threw, which would spoil a batch.
  bool probed_;
  bool may_check_best_;
  bool checks_best_ = false;
  bool told_negative_ = false;
  bool told_state_by_state_ = false;
  bool has_news_ = false;
  protocol::Findings news_;
};

}  // namespace prodstream::detail
