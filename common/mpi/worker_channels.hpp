#pragma once

#include <functional>
#include <vector>

#include "common/mpi/inbox.hpp"
#include "common/mpi/outbox.hpp"
#include "common/mpi/roster.hpp"

namespace prodstream::detail {

/// The aggregator's inbox and outbox. Replies only queue, so that a hosted aggregator's own thread
/// can make them. Workers are numbered from 0, in rank order.
class WorkerChannels {
 public:
  explicit WorkerChannels(const Roster& roster);

  void reply(int worker, Bytes message) { queued_.emplace_back(worker, std::move(message)); }
  void reply(int worker, const protocol::Reply& reply);
  void reply_to_all(const protocol::Reply& reply);
  /// Whether every reply has arrived.
  [[nodiscard]] bool idle() const { return queued_.empty() && outbox_.in_flight() == 0; }

  // These call MPI.
  using Handler = std::function<void(int worker, const protocol::Request&, const Bytes& message)>;
  /// Returns whether anything came.
  bool receive(const Handler& handle);
  /// Keeps a request for an aggregator that has yet to start. replay() hands those on, in order.
  void hold(int worker, const Bytes& message) { held_.emplace_back(worker, message); }
  void replay() { replaying_ = true; }
  /// Starts the queued replies, and moves the others on.
  void send();
  /// The workers that have died since the last call.
  std::vector<int> deaths();

 private:
  const Roster& roster_;
  mpi::Inbox inbox_;
  mpi::Outbox outbox_;
  std::vector<std::pair<int, Bytes>> queued_;
  std::vector<std::pair<int, Bytes>> held_;
  bool replaying_ = false;
  std::vector<bool> dead_;
};

}  // namespace prodstream::detail
