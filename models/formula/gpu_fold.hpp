#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "models/formula/cpu/cpu_fold.hpp"
#include "models/formula/gpu.hpp"

namespace prodstream::detail::formula {

/// Some states to fold, and the place for their partials.
struct Order {
  /// Fills `out` with whole states' parameters.
  std::function<void(std::int64_t first_state, std::span<double> out)> parameters;
  std::int64_t states = 0;
  Destinations out;
  std::int64_t first_state = 0;
};

/// Keeps a GPU at work from one order to the next. Rows that its memory does not hold go through in
/// parts.
class GpuFold {
 public:
  struct Hooks {
    std::function<void()> waiting;  ///< Called while the GPU works.
    std::function<void(std::int64_t state)> unconverged;
  };

  GpuFold(const Plan& plan, std::unique_ptr<Gpu> gpu, Hooks hooks)
      : plan_(plan), gpu_(std::move(gpu)), hooks_(std::move(hooks)) {}

  [[nodiscard]] std::string name() const { return gpu_->name(); }

  /// Copies the rows ahead of their use, if they fit. Returns whether it did.
  bool load(const Rows& rows);

  /// It may return while the GPU is at work on the order. Call finish() before the rows change.
  void fold(const Rows& rows, const Order& order);
  /// Writes what the GPU has finished, and does not wait.
  void collect();
  void finish();
  /// Folds an order to its end, and leaves it out of written_states(). No other may be unwritten.
  void fold_aside(const Rows& rows, const Order& order);

  /// What is left of the orders, which are written in turn. One whose fold() threw is here too.
  [[nodiscard]] const std::deque<Order>& unwritten() const { return unwritten_; }
  [[nodiscard]] std::int64_t written_states() const { return written_states_; }

  /// Throws unless it gives the CPU's bits for these states, on a few of the rows. That guards
  /// against a compiler's faults, and against tensor cores that add in another order.
  void compare(CpuFold& cpu, const Rows& rows, const double* parameters, std::int64_t states);

 private:
  struct Batch {
    int slot = 0;
    std::int64_t states = 0;
    std::int64_t first_state = 0;
    Destinations out;
    bool merges = false;     ///< With the partials of earlier parts of the rows.
    bool completes = false;  ///< Whether it is of their last part.
  };

  void start(Batch batch, const Order& order);
  bool collect_oldest();
  void wait_until_at_most(std::size_t batches);

  const Plan& plan_;
  std::unique_ptr<Gpu> gpu_;
  Hooks hooks_;
  std::deque<Order> unwritten_;
  std::deque<Batch> running_;
  int next_slot_ = 0;
  std::int64_t written_states_ = 0;
};

}  // namespace prodstream::detail::formula
