#include "common/mpi/outbox.hpp"

#include <algorithm>

namespace prodstream::detail::mpi {

Outbox::~Outbox() {
  // A send is still in flight only if the job is failing. MPI may yet read its buffer.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  if (!sends_.empty()) new std::list<Send>(std::move(sends_));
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
  const Bytes& owned = sends_.emplace_back(Send{std::move(message), 1}).memory;
  start(owned.data(), owned.size(), rank, channel_.tag);
}

void Outbox::send_parts(int rank, Bytes memory, std::span<const std::span<std::byte>> parts,
                        int first_tag) {
  sends_.push_back({std::move(memory), parts.size()});
  for (const std::span<std::byte> part : parts) start(part.data(), part.size(), rank, first_tag++);
}

void Outbox::start(const void* first, std::size_t bytes, int rank, int tag) {
  const int length = as_count(static_cast<std::int64_t>(bytes));
  owners_.push_back(std::prev(sends_.end()));
  check_unless_death(MPI_Isend(first, length, MPI_BYTE, rank, tag, channel_.comm,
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
  constexpr std::size_t most_spare = 12;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < requests_.size(); ++index) {
    const auto send = owners_[index];
    if (requests_[index] != MPI_REQUEST_NULL) {
      requests_[kept] = requests_[index];
      owners_[kept++] = send;
    } else if (--send->open_requests == 0) {
      if (spare_.size() < most_spare) spare_.push_back(std::move(send->memory));
      sends_.erase(send);
    }
  }
  requests_.resize(kept);
  owners_.resize(kept);
}

}  // namespace prodstream::detail::mpi
