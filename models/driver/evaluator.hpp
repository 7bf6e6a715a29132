#pragma once

#include "common/audit_findings.hpp"
#include "common/transport/owned_ring.hpp"
#include "models/driver/computer.hpp"
#include "models/driver/model_data.hpp"
#include "models/driver/state_space.hpp"
#include "worker/device/device_rows.hpp"

namespace prodstream::detail {

/// What a model made of a batch. It is valid until the model is called again.
struct Factors {
  std::span<const Source> outputs;       ///< Raw rows, one source for each output.
  const double* priors = nullptr;        ///< One a state, or null if they would change nothing.
  const std::int64_t* powers = nullptr;  ///< The same for the first output's powers of two.
  /// Empty, or one for each output. One that has a reader stands for that output's rows.
  std::span<const DeviceRows> on_device = {};
};

/// Has a model make the rows of one shard at a time, and encodes them. A subclass calls the model:
/// FillingEvaluator one in C++, and LendingEvaluator one in Python.
class Evaluator {
 public:
  static constexpr std::int64_t most_examined = 8;

  Evaluator(const ModelDescription& model, const ScanContext& scan);
  virtual ~Evaluator() = default;

  /// Returns false if it had nothing to load.
  bool load(std::int64_t shard);
  /// The most states that compute() takes.
  [[nodiscard]] std::int64_t batch_states() const {
    return guard_.goes_state_by_state() ? 1 : batch_states_;
  }
  /// Writes the states' rows, and their parameters if the ring carries them.
  void compute(Range range, const Ring& to);
  [[nodiscard]] std::int64_t gpu_states() const { return gpu_states_; }

  // For the audit. A finding is of the loaded shard.
  [[nodiscard]] std::int64_t shard() const { return shard_index_; }
  StateSpace& space() { return space_; }
  BatchGuard& guard() { return guard_; }
  /// Whether a batch may have states that are not consecutive.
  [[nodiscard]] virtual bool takes_any_states() const = 0;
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

 protected:
  virtual void load_model() = 0;
  /// Has the model make the states' factors, and gives those to observe() and encode().
  virtual void evaluate(Range range, const double* parameters, const Ring& to) = 0;
  /// Has the model make the factors of any states, and drops them.
  virtual void evaluate_and_drop(std::span<const std::int64_t> states,
                                 const double* parameters) = 0;

  void observe(const Factors& factors, Range range, bool first_slice = true);
  /// `slices` is the number of parts in which the shard's row comes.
  void encode(const Factors& factors, Range range, const Ring& to, std::int64_t slices = 1);
  /// Those of the first shard, which no other exceeds.
  [[nodiscard]] std::int64_t most_rows() const { return rows_of(0); }
  [[nodiscard]] std::vector<std::int64_t> widths_for(std::int64_t rows) const;

  StateSpace& space_;
  const protocol::Open& stream_;
  std::int64_t batch_states_ = 1;
  std::int64_t gpu_states_ = 0;
  Shard shard_;
  std::vector<std::int64_t> widths_;  ///< Each output's, in this shard.

 private:
  void gather_parameters(std::span<const std::int64_t> states);
  void watch(Range states);
  std::vector<Finding> take_findings(const Ring& ring);
  void give_nan(std::int64_t state, const Ring& to);
  [[nodiscard]] std::int64_t rows_of(std::int64_t shard) const;

  const ModelDescription& description_;
  ModelData& data_;
  BatchGuard guard_;
  std::int64_t shard_index_ = -1;
  std::vector<double> parameters_;
  std::vector<std::int64_t> powers_;
  std::optional<OwnedRing> examined_;
  Range watched_;
  std::vector<Finding> findings_;  ///< One for each watched state.
};

}  // namespace prodstream::detail
