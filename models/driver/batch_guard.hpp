#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/transport/ring.hpp"
#include "prodstream/error.hpp"

namespace prodstream::detail {

enum class OnError { stop, nan };

/// A failure that is not one state's fault, and so ends the job even under --on-error nan.
struct ModelFailure : Error {
  using Error::Error;
};

/// Traces a model's exceptions to their states, and knows whether it may be given batches.
class BatchGuard {
 public:
  /// `describe` gives a text such as "state 100 (mu=70)".
  BatchGuard(OnError on_error, std::function<std::string(std::int64_t)> describe,
             std::function<void(std::string)> log)
      : on_error_(on_error), describe_(std::move(describe)), log_(std::move(log)) {}

  /// Calls `compute` for the range. If that throws, it calls it for halves, down to single states.
  /// One that fails is named in an Error, or else logged and given to `give_nan`. A model that
  /// fails on batches alone goes on state by state.
  void run(Range range, const std::function<void(Range)>& compute,
           const std::function<void(std::int64_t)>& give_nan);
  /// Returns the cause if `call` throws something that can be a state's fault.
  static std::optional<std::string> attempt(const std::function<void()>& call);
  [[nodiscard]] bool stops_at_errors() const { return on_error_ == OnError::stop; }

  void go_state_by_state(std::string why) { why_state_by_state_ = std::move(why); }
  [[nodiscard]] bool goes_state_by_state() const { return !why_state_by_state_.empty(); }
  [[nodiscard]] const std::string& why_state_by_state() const { return why_state_by_state_; }

 private:
  OnError on_error_;
  std::function<std::string(std::int64_t)> describe_;
  std::function<void(std::string)> log_;
  std::int64_t failures_ = 0;
  std::string why_state_by_state_;
};

}  // namespace prodstream::detail
