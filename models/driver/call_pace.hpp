#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace prodstream::detail {

/// Keeps a model's calls short where its states turn costly, since a stop loses the call in hand.
class CallPace {
 public:
  static constexpr double call_seconds = 0.25;

  /// The most states for the next call.
  [[nodiscard]] std::int64_t limit() const { return holds_for_ > 0 ? limit_ : INT64_MAX; }
  /// The seconds of the cheapest call so far, which smaller batches cannot save.
  [[nodiscard]] double call_price() const { return cheapest_; }

  /// A call of so many `states` took `seconds`. They stand for the next `ahead` states, which would
  /// go in batches of `usual`. Returns whether they were so costly that the limit holds for those.
  bool record(std::int64_t states, double seconds, std::int64_t usual, std::int64_t ahead) {
    cheapest_ = std::min(cheapest_, seconds);
    holds_for_ = std::max<std::int64_t>(holds_for_ - states, 0);
    if (seconds <= 4 * cheapest_) return false;
    const double fitting = call_seconds * static_cast<double>(states) / (seconds - cheapest_);
    // A far wider limit waits until this one has run out, as the costly states may lie ahead.
    if (fitting >= std::min(static_cast<double>(usual), 2 * static_cast<double>(limit())))
      return false;
    limit_ = std::min(limit(), std::max<std::int64_t>(std::llround(fitting), 1));
    holds_for_ = std::max(holds_for_, ahead);
    return true;
  }

 private:
  double cheapest_ = HUGE_VAL;
  std::int64_t limit_ = 1;
  std::int64_t holds_for_ = 0;
};

/// Rations extra calls of a model: a few at first, and then a small share of the time.
class CallBudget {
 public:
  CallBudget(int free_calls, double share) : most_free_calls_(free_calls), share_(share) {}

  void earn(double work_seconds) { credit_ += share_ * work_seconds; }
  /// Whether there is time for a call, which is then paid for.
  bool spend(double price) {
    if (is_free(price)) {
      ++free_calls_;
      free_seconds_ -= price;
      return true;
    }
    if (credit_ < price) return false;
    credit_ -= price;
    return true;
  }
  /// For a call that took far longer than its price.
  void pay(double seconds) {
    credit_ -= seconds;
    free_seconds_ -= seconds;
  }
  [[nodiscard]] bool is_free(double price) const {
    return free_calls_ < 2 || (free_calls_ < most_free_calls_ && price < free_seconds_);
  }

 private:
  int most_free_calls_;
  double share_;
  double credit_ = 0;
  int free_calls_ = 0;
  double free_seconds_ = 0.1;
};

}  // namespace prodstream::detail
