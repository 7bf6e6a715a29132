#pragma once

#include <functional>
#include <list>

#include "common/mpi/calls.hpp"
#include "common/mpi/channel.hpp"

namespace prodstream::detail::mpi {

/// Receives messages of any length, and owns each receive and its buffer. It posts a receive only
/// for a message that is there, and a sender that stalls halfway holds up nobody else.
class Inbox {
 public:
  /// `sender` may be MPI_ANY_SOURCE.
  Inbox(const Channel& channel, int sender) : channel_(channel), sender_(sender) {}
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  /// It may move the message away.
  using Handler = std::function<void(int rank, Bytes& message)>;
  /// Hands on what has arrived, each sender's in the order of sending. Returns whether anything
  /// had, or had begun to.
  bool poll(const Handler& handle);

  /// The ranks that have died since the last call. Only a job that survives_deaths() sees any.
  std::vector<int> deaths();

 private:
  struct Receive {
    int rank = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    bool failed = false;
    Bytes message;
  };
  bool start_receive();
  bool poll_loopback(const Handler& handle);

  Channel channel_;
  int sender_;
  std::list<Receive> receives_;
  std::list<Receive> spare_;
  std::vector<int> waiting_;  ///< Senders with an earlier message that is not whole yet.
  bool sees_deaths_ = channel_.comm != MPI_COMM_NULL && survives_deaths();
  std::size_t dead_ = 0;
};

}  // namespace prodstream::detail::mpi
