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
#include "worker/stream/ring_memory.hpp"

namespace prodstream::detail {

/// A worker's line to the aggregator: its requests and replies, and the stream that is open.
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
  Ending& ending() { return ending_; }

  /// Whether this process is a forked child of the one that joined. It must leave the job alone.
  [[nodiscard]] bool inherited() const { return forks_ != mpi::forks(); }
  /// Whether there is an aggregator yet. A hosted one starts with the first stream.
  [[nodiscard]] bool served() const { return !roster_.hosted() || streams_ > 0; }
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

  // Streams.

  /// A stream whose finished states this worker may still hold.
  class OpenStream {
   public:
    virtual ~OpenStream() = default;
    /// Publishes all that this worker has pushed, and returns how far that is.
    virtual std::int64_t flush() = 0;
    /// Passes on what its group has finished. Returns whether there was any.
    virtual bool drain() = 0;
  };

  /// Opens a stream on the aggregator. It counts as open until stream_closed().
  protocol::Opened open(protocol::Open request);
  /// Waits and failures drain this stream, until it is closed or null is given.
  void watch(OpenStream* stream) { stream_ = stream; }
  void stream_closed();
  /// Passes an open stream's finished states on, now and then, while the program takes rounds.
  void tend_stream();

  /// As those of the OpenStream, if there is one.
  std::int64_t flush_stream() { return stream_ != nullptr ? stream_->flush() : -1; }
  bool drain_stream() { return stream_ != nullptr && stream_->drain(); }
  /// Leaves a close that a destructor began to the next collective call. `resume` waits for so many
  /// seconds, and returns whether the stream has closed.
  void defer(std::function<bool(double seconds)> resume) { deferred_ = std::move(resume); }
  /// Before the job finishes. Returns false if `seconds` pass first, and fails if a stream is open.
  bool settle_streams(double seconds);

  /// For the Ending: there will be no more messages.
  void close();

 private:
  bool complete_deferred_close(double seconds);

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
  std::optional<std::string> open_stream_;
  OpenStream* stream_ = nullptr;
  double tended_at_ = 0;
  std::function<bool(double)> deferred_;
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
