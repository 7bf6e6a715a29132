#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "common/protocol.hpp"

namespace prodstream::detail {

/// Collects the request that every living worker has to make before any is answered. A plain state
/// machine. Workers are numbered from 0, in rank order.
class CallBarrier {
 public:
  using Call = std::variant<protocol::Begin, protocol::Open, protocol::Sync, protocol::Close,
                            protocol::Finish>;
  /// How long workers may take before the log names them.
  static constexpr double patience_seconds = 5;

  /// `ranks` are the workers', and outlive this.
  explicit CallBarrier(std::span<const int> ranks);

  /// Throws an Error if another worker has made another kind of call, or made it at another place
  /// in the stream.
  void add(int worker, Call call);
  /// The worker has died, and is waited for no more.
  void lose(int worker);

  [[nodiscard]] bool begun() const { return callers_ > 0; }
  [[nodiscard]] bool complete() const { return begun() && callers_ == living(); }
  template <class Request>
  [[nodiscard]] bool is() const {
    return begun() && kind_ == Call(Request()).index();
  }
  [[nodiscard]] int lost() const { return lost_count_; }
  [[nodiscard]] int living() const { return static_cast<int>(ranks_.size()) - lost_count_; }
  [[nodiscard]] std::vector<int> awaited_workers() const;

  /// Whether add() has thrown because the workers' parameters differ.
  [[nodiscard]] bool parameters_differ() const { return parameters_differ_; }

  /// Of a Sync or a Close. It is at state 0 if no caller has a width.
  [[nodiscard]] protocol::Position agreed_position() const;
  /// Throws an Error if someone has pushed `states` states, and that is more than a caller has.
  void require_none_past(std::int64_t states) const;

  /// Every living worker's call, which is a Request, and starts the next round.
  template <class Request>
  std::vector<Request> take() {
    std::vector<Request> requests;
    requests.reserve(calls_.size());
    for (std::optional<Call>& call : calls_) {
      if (call) requests.push_back(std::get<Request>(std::move(*call)));
      call.reset();
    }
    callers_ = 0;
    position_.reset();
    return requests;
  }

 private:
  void compare(int rank, const protocol::Position& position);

  std::span<const int> ranks_;
  std::vector<std::optional<Call>> calls_;
  std::vector<bool> lost_;
  int lost_count_ = 0;
  int callers_ = 0;
  int first_rank_ = -1;                         ///< Of this round's first caller.
  std::size_t kind_ = 0;                        ///< The index of its Call.
  std::optional<protocol::Position> position_;  ///< Of its first caller that has a width.
  int position_rank_ = -1;
  bool parameters_differ_ = false;
};

}  // namespace prodstream::detail
