#pragma once

#include "models/driver/batch_size.hpp"
#include "models/driver/evaluator.hpp"

namespace prodstream::detail {

/// Evaluates a model that makes rows in its own memory, as NumPy does. They are folded where they
/// lie.
class LendingEvaluator : public Evaluator {
 public:
  LendingEvaluator(const ModelDescription& model, const ScanContext& scan)
      : Evaluator(model, scan),
        // A model without data may have rows of any length.
        batch_size_(model.columns() == Columns::none ? guessed_width : most_rows()) {
    batch_states_ = batch_size_.states();
  }

  [[nodiscard]] bool takes_any_states() const final { return true; }

 private:
  static constexpr std::int64_t guessed_width = 1000;

  /// `parameters` holds those of `states` states, state by state.
  virtual Factors lend(std::int64_t states, const double* parameters, bool with_priors) = 0;

  void evaluate(Range range, const double* parameters, const Ring& to) final {
    while (range.states() > 0) {
      const Range batch{range.first, range.first + batch_size_.next(range.states())};
      const double start = now();
      const Factors factors = lend(batch.states(), parameters, shard() == 0);
      encode(factors, batch, to);
      batch_size_.record(batch.states(), now() - start);
      observe(factors, batch);
      for (const DeviceRows& rows : factors.on_device) batch_size_.fit_gpu(rows.width);
      if (!factors.on_device.empty()) gpu_states_ += batch.states();
      range.first = batch.end;
      parameters += batch.states() * space_.parameter_count();
    }
    batch_states_ = batch_size_.states();
  }

  void evaluate_and_drop(std::span<const std::int64_t> states, const double* parameters) final {
    for (std::int64_t done = 0; done < std::ssize(states); done += batch_states_) {
      lend(std::min(batch_states_, std::ssize(states) - done),
           parameters + done * space_.parameter_count(), shard() == 0);
    }
  }

  BatchSize batch_size_;
};

}  // namespace prodstream::detail
