#include "common/mpi/worker_channels.hpp"

namespace prodstream::detail {

WorkerChannels::WorkerChannels(const Roster& roster)
    : roster_(roster),
      inbox_(roster.requests(), MPI_ANY_SOURCE),
      outbox_(roster.replies()),
      dead_(roster.workers().size()) {}

void WorkerChannels::reply(int worker, const protocol::Reply& reply) {
  queued_.emplace_back(worker, protocol::encode(reply, outbox_.blank()));
}

void WorkerChannels::reply_to_all(const protocol::Reply& reply) {
  const Bytes message = protocol::encode(reply);
  for (int worker = 0; worker < std::ssize(dead_); ++worker) queued_.emplace_back(worker, message);
}

bool WorkerChannels::receive(const Handler& handle) {
  if (std::exchange(replaying_, false)) {
    for (const auto& [worker, message] : std::exchange(held_, {})) {
      handle(worker, protocol::decode_request(message), message);
    }
  }
  return inbox_.poll([&](int rank, const Bytes& message) {
    const int worker = roster_.worker_of(rank);
    if (!dead_[worker]) handle(worker, protocol::decode_request(message), message);
  });
}

void WorkerChannels::send() {
  for (auto& [worker, message] : queued_) {
    if (!dead_[worker]) outbox_.send(roster_.workers()[worker], std::move(message));
  }
  queued_.clear();
  outbox_.poll();
}

std::vector<int> WorkerChannels::deaths() {
  std::vector<int> workers = inbox_.deaths();
  for (int& worker : workers) {
    worker = roster_.worker_of(worker);
    dead_[worker] = true;
  }
  return workers;
}

}  // namespace prodstream::detail
