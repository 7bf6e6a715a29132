#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/mpi/inbox.hpp"
#include "common/mpi/outbox.hpp"
#include "common/protocol.hpp"
#include "worker/job/ending.hpp"
#include "worker/job/host.hpp"
#include "worker/job/notices.hpp"
#include "worker/job/single_caller_guard.hpp"
#include "worker/job/stream_slot.hpp"
#include "worker/stream/ring_memory.hpp"

namespace prodstream::detail {

/// A worker's line to the aggregator: its requests and replies. It also holds the job's other
/// parts.
class Link : public std::enable_shared_from_this<Link> {
 public:
  /// Does the handshake; see connect().
  Link(MPI_Comm comm, Role role, AggregatorOptions options);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() = default;

  [[nodiscard]] const Roster& roster() const { return roster_; }
  /// A private communicator of the workers; null if there is only one.
  [[nodiscard]] MPI_Comm peers() const { return peers_.get(); }
  [[nodiscard]] const AggregatorOptions& options() const { return options_; }
  RingMemory& memory() { return memory_; }
  Notices& notices() { return notices_; }
  SingleCallerGuard& caller_guard() { return caller_guard_; }
  StreamSlot& stream() { return stream_; }
  Ending& ending() { return ending_; }

  /// Whether this process is a forked child of the one that joined. It must leave the job alone.
  [[nodiscard]] bool inherited() const { return forks_ != mpi::forks(); }
  /// Whether there is an aggregator yet. A hosted one starts with the first stream.
  [[nodiscard]] bool has_aggregator() const { return !roster_.hosted() || streams_ > 0; }
  /// Whether it is in this process.
  [[nodiscard]] bool hosts() const { return host_ && host_->has_aggregator(); }
  [[nodiscard]] std::int64_t delivered() const { return host_->delivered(); }

  // Messages. No send waits.
  void send(const protocol::Request& request);
  void send_frame(const protocol::Frame& header, const Ring& ring);
  mpi::Outbox& outbox() { return outbox_; }
  [[nodiscard]] std::size_t sends_in_flight() const { return outbox_.in_flight(); }
  /// Whether all messages have left, a hosted aggregator's too.
  [[nodiscard]] bool all_sent() { return sends_in_flight() == 0 && (!host_ || host_->answered()); }
  /// Moves MPI on, and a hosted aggregator. Every long wait calls it. Returns whether it found
  /// work, and throws an Error if the job has failed elsewhere.
  bool progress();

  /// The oldest reply of this kind that has come, if any, and on request its whole message.
  template <class Reply>
  std::optional<Reply> take(Bytes* message = nullptr) {
    for (auto held = replies_.begin(); held != replies_.end(); ++held) {
      if (!std::holds_alternative<Reply>(held->first)) continue;
      Reply reply = std::get<Reply>(std::move(held->first));
      if (message != nullptr) *message = std::move(held->second);
      replies_.erase(held);
      return reply;
    }
    return std::nullopt;
  }

  /// Keeps everything moving until `done`. Returns false if `seconds` pass first.
  bool wait_until(const std::function<bool()>& done, double seconds = HUGE_VAL);

  /// Lets the messages so far leave, a hosted aggregator's too, since the program may now compute
  /// for long. It does not wait long for a rank that has stalled.
  void flush();

  template <class Reply>
  std::optional<Reply> await(double seconds) {
    std::optional<Reply> reply;
    wait_until([&] { return (reply = take<Reply>()).has_value(); }, seconds);
    if (reply) flush();
    return reply;
  }

  template <class Reply>
  Reply ask(const protocol::Request& request) {
    send(request);
    return await<Reply>(HUGE_VAL).value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  /// Opens a stream on the aggregator, and puts it into the slot.
  protocol::Opened open(protocol::Open request);
  /// Keeps an open stream moving while the program takes rounds.
  void progress_stream() {
    if (stream_.pass_on_if_due()) progress();
  }

  /// For the Ending: there will be no more messages.
  void close();

 private:
  int forks_ = mpi::forks();
  Roster roster_;
  AggregatorOptions options_;
  mpi::Communicator peers_;
  mpi::Outbox outbox_;
  mpi::Inbox inbox_;
  std::deque<std::pair<protocol::Reply, Bytes>> replies_;
  std::unique_ptr<Host> host_;
  RingMemory memory_;
  Notices notices_;
  SingleCallerGuard caller_guard_;

  std::int64_t streams_ = 0;
  StreamSlot stream_;
  bool aggregator_died_ = false;
  Ending ending_{*this};
};

/// Stands at the top of each public call, so that neither two threads nor a forked child can be
/// inside one job.
class CallScope {
 public:
  explicit CallScope(Link& link) : caller_guard_(link.caller_guard()) {
    if (link.inherited()) [[unlikely]] {
      fail("this process was forked from the one that made the job, and cannot use it");
    }
    as_owner_ = caller_guard_.enter();
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { caller_guard_.leave(as_owner_); }

 private:
  SingleCallerGuard& caller_guard_;
  bool as_owner_;
};

}  // namespace prodstream::detail
