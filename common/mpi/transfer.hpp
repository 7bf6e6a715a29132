#pragma once

#include "common/mpi/calls.hpp"
#include "common/shared_memory.hpp"

namespace prodstream::detail::mpi {

/// A buffer, and the one nonblocking call that may be using it.
class Transfer {
 public:
  explicit Transfer(std::size_t bytes)
      : memory_(std::make_unique<Memory>(Memory::allocate(bytes))) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    // A call is still in flight only if the job is failing. MPI may yet use the buffer.
    if (request_ != MPI_REQUEST_NULL) std::ignore = memory_.release();
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(memory_->data());
  }

  void send(std::int64_t bytes, int to, int tag, MPI_Comm comm) {
    check(MPI_Isend(as<void>(), as_count(bytes), MPI_BYTE, to, tag, comm, &request_));
  }
  void receive(int from, int tag, MPI_Comm comm) {
    const int room = as_count(static_cast<std::int64_t>(memory_->bytes()));
    check(MPI_Irecv(as<void>(), room, MPI_BYTE, from, tag, comm, &request_));
  }
  /// Each rank has written so many bytes, at its own place.
  void gather(int bytes, MPI_Comm comm) {
    check(MPI_Iallgather(MPI_IN_PLACE, bytes, MPI_BYTE, as<void>(), bytes, MPI_BYTE, comm,
                         &request_));
  }

  /// From rank 0.
  void broadcast(std::int64_t bytes, MPI_Comm comm) {
    check(MPI_Ibcast(as<void>(), as_count(bytes), MPI_BYTE, 0, comm, &request_));
  }
  bool done() { return request_ == MPI_REQUEST_NULL || test(request_); }

 private:
  std::unique_ptr<Memory> memory_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace prodstream::detail::mpi
