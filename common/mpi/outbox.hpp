#pragma once

#include <list>
#include <vector>

#include "common/mpi/calls.hpp"
#include "common/mpi/channel.hpp"

namespace prodstream::detail::mpi {

/// Owns each send and its buffer. No send blocks, and none relies on MPI's buffering. A send to a
/// rank that has died goes nowhere; the Inbox reports the death.
class Outbox {
 public:
  explicit Outbox(const Channel& channel) : channel_(channel) {}
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox();

  /// An empty message, which reuses the memory of one that has arrived.
  Bytes blank();
  void send(int rank, Bytes message);
  /// Sends each of the `parts`, which lie in `memory`, as a message of its own. Their tags count
  /// up.
  void send_parts(int rank, Bytes memory, std::span<const std::span<std::byte>> parts,
                  int first_tag);
  /// Moves the sends on, which over TCP they do only inside MPI calls.
  void poll();
  [[nodiscard]] std::size_t in_flight() const { return sends_.size(); }

 private:
  struct Send {
    Bytes memory;
    std::size_t open_requests;
  };

  void start(const void* first, std::size_t bytes, int rank, int tag);

  Channel channel_;
  std::list<Send> sends_;
  std::vector<MPI_Request> requests_;
  std::vector<std::list<Send>::iterator> owners_;  ///< One for each request.
  std::vector<Bytes> spare_;
  std::vector<int> ended_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace prodstream::detail::mpi
