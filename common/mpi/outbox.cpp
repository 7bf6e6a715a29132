#include "common/mpi/outbox.hpp"

#include <algorithm>

namespace prodstream::detail::mpi {

Outbox::~Outbox() {
  // A send is still in flight only if the job is failing. MPI may yet read its buffer.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  if (!messages_.empty()) new std::vector<Bytes>(std::move(messages_));
}

Bytes Outbox::blank() {
  std::vector<Bytes>& spare =
      spare_.empty() && channel_.loopback != nullptr ? channel_.loopback->spare : spare_;
  if (spare.empty()) return {};
  Bytes message = std::move(spare.back());
  spare.pop_back();
  message.clear();
  return message;
}

void Outbox::send(int rank, Bytes message) {
  if (rank == channel_.own_rank) return channel_.loopback->queued.push_back(std::move(message));
  const int length = as_count(std::ssize(message));
  const Bytes& owned = messages_.emplace_back(std::move(message));
  check_unless_death(MPI_Isend(owned.data(), length, MPI_BYTE, rank, channel_.tag, channel_.comm,
                               &requests_.emplace_back(MPI_REQUEST_NULL)));
}

void Outbox::poll() {
  if (requests_.empty()) return;
  ended_.resize(requests_.size());
  statuses_.resize(requests_.size());
  int count = 0;
  check_unless_death(MPI_Testsome(as_count(std::ssize(requests_)), requests_.data(), &count,
                                  ended_.data(), statuses_.data()));
  if (count == 0) return;
  for (int index = 0; index < count; ++index) {
    MPI_Request& request = requests_[ended_[index]];
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);  // A failed one may be left.
  }
  constexpr std::size_t most_spare = 8;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < requests_.size(); ++index) {
    if (requests_[index] != MPI_REQUEST_NULL) {
      requests_[kept] = requests_[index];
      std::swap(messages_[kept++], messages_[index]);
    } else if (spare_.size() < most_spare) {
      spare_.push_back(std::move(messages_[index]));
    }
  }
  requests_.resize(kept);
  messages_.resize(kept);
}

}  // namespace prodstream::detail::mpi
