#pragma once

#include <set>

#include "models/driver/batch_audit.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Computes a model that prodstream cannot look into, and does the worker's half of its audit.
/// After its first state, it computes a few states from all over the scan, alone and then in a
/// batch. The aggregator compares these probes with the other workers' and with what is stored
/// (aggregator/audit), so no worker waits for another. The costlier the model, the fewer the
/// probes.
class AuditedComputer final : public Computer {
 public:
  AuditedComputer(std::unique_ptr<Evaluator> evaluator, const ScanContext& scan);

  void begin(const protocol::Opened& opened, Hooks hooks) override;
  bool load(std::int64_t shard) override;
  std::int64_t compute(Range rest, const Ring& to, double& time) override;
  double audit() override;
  [[nodiscard]] std::int64_t gpu_states() const override { return evaluator_->gpu_states(); }
  /// It throws an Error if that state does not come out as it is stored.
  void check_best(const Summary& summary) override;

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
  std::unique_ptr<Evaluator> evaluator_;
  const protocol::Open& stream_;
  const protocol::Opened* opened_ = nullptr;
  std::function<bool()> progress_;
  BatchAudit batches_;
  /// A probe is of the first shard, or of all if it is to be compared with stored results.
  std::int64_t probed_shards_ = 1;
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
