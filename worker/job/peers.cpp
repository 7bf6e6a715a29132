// The bytes pass through a Transfer, since MPI may go on writing to a buffer after a failure.

#include "worker/job/peers.hpp"

#include <algorithm>

#include "common/mpi/transfer.hpp"

namespace prodstream::detail {

void broadcast_bytes(Link& link, std::span<std::byte> bytes) {
  constexpr std::size_t most_at_once = 4 << 20;
  if (worker_count(link) == 1 || bytes.empty()) return;
  const bool sends = worker_index(link) == 0;
  mpi::Transfer transfer(std::min(bytes.size(), most_at_once));
  while (!bytes.empty()) {
    const std::span part = bytes.first(std::min(bytes.size(), most_at_once));
    if (sends) std::ranges::copy(part, transfer.as<std::byte>());
    transfer.broadcast(std::ssize(part), link.peers());
    link.wait_until([&] { return transfer.done(); });
    if (!sends) std::copy_n(transfer.as<std::byte>(), part.size(), part.begin());
    bytes = bytes.subspan(part.size());
  }
}

void all_gather_bytes(Link& link, std::span<std::byte> all) {
  if (worker_count(link) == 1 || all.empty()) return;
  mpi::Transfer transfer(all.size());
  std::ranges::copy(all, transfer.as<std::byte>());
  transfer.gather(mpi::as_count(std::ssize(all) / worker_count(link)), link.peers());
  link.wait_until([&] { return transfer.done(); });
  std::copy_n(transfer.as<std::byte>(), all.size(), all.begin());
}

}  // namespace prodstream::detail
