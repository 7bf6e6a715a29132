#pragma once

#include "common/audit_findings.hpp"
#include "common/transport/owned_ring.hpp"
#include "models/driver/batch_size.hpp"
#include "models/driver/computer.hpp"
#include "models/driver/model_data.hpp"
#include "models/driver/row_filler.hpp"
#include "models/driver/state_space.hpp"

namespace prodstream::detail {

/// Has a model make the rows of one shard at a time, and encodes them.
class Evaluator final : public Computer {
 public:
  static constexpr std::int64_t most_examined = 8;

  Evaluator(Model& model, ModelData& data, StateSpace& space, const protocol::Open& stream,
            BatchGuard guard);

  bool load(std::int64_t shard) override;
  [[nodiscard]] std::int64_t batch_states() const override {
    return guard_.goes_state_by_state() ? 1 : batch_states_;
  }
  void compute(Range range, const Ring& to) override;
  [[nodiscard]] std::int64_t gpu_states() const override { return gpu_states_; }

  // For the audit. A finding is of the loaded shard.
  [[nodiscard]] std::int64_t shard() const { return shard_index_; }
  StateSpace& space() { return space_; }
  BatchGuard& guard() { return guard_; }
  /// Whether a batch may have states that are not consecutive.
  [[nodiscard]] bool takes_any_states() const { return lender_ != nullptr; }
  /// Computes up to `most_examined` states in one batch. It throws what the model throws.
  std::vector<Finding> examine(std::span<const std::int64_t> states);
  /// Computes one state alone, unless the model throws.
  std::optional<Finding> examine(std::int64_t state);
  /// Computes any states for nothing but the time that this takes. What it throws is dropped.
  void try_out(std::span<const std::int64_t> states);
  /// As compute(), with a finding of the state `watched` unless that is -1.
  std::optional<Finding> compute_and_watch(Range range, const Ring& to, std::int64_t watched);
  /// What the ring still shows of a state, which is its results.
  [[nodiscard]] Finding written(std::int64_t state, const Ring& ring) const;

 private:
  void gather_parameters(std::span<const std::int64_t> states);
  void watch(Range states);
  void observe(const Factors& factors, Range range, bool first_slice = true);
  std::vector<Finding> take_findings(const Ring& ring);
  void evaluate(Range range, const double* parameters, const Ring& to);
  void evaluate_lent(Range range, const double* parameters, const Ring& to);
  void evaluate_slices(const Batch& batch, const Ring& to);
  void give_nan(std::int64_t state, const Ring& to);
  void encode(const Factors& factors, Range range, const Ring& to);
  [[nodiscard]] std::int64_t slices() const;

  Model& model_;
  LendingModel* lender_;  ///< The same model, if it is one. Any other has a filler.
  std::optional<RowFiller> filler_;
  ModelData& data_;
  StateSpace& space_;
  const protocol::Open& stream_;
  BatchGuard guard_;
  bool sliced_ = false;
  BatchSize lent_batch_;
  std::int64_t batch_states_ = 1;
  std::int64_t gpu_states_ = 0;
  std::int64_t shard_index_ = -1;
  Shard shard_;
  Shard slice_;
  std::vector<std::int64_t> widths_;  ///< Each output's, in this shard.
  OwnedRing slice_partials_;
  std::vector<double> parameters_;
  std::vector<std::int64_t> powers_;
  std::optional<OwnedRing> examined_;
  Range watched_;
  std::vector<Finding> findings_;  ///< One for each watched state.
};

/// What the model's outputs are over all shards. It sets the operation and the widths of `info`.
void describe_outputs(const Model& model, std::int64_t rows, std::int64_t shards, StreamInfo& info);

}  // namespace prodstream::detail
