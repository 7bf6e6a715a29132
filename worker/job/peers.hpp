// Collectives among a job's workers. Unlike MPI's own, they keep the job moving while they wait,
// throw if it fails meanwhile, and need no MPI in a job of one worker.

#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "worker/job/link.hpp"

namespace prodstream::detail {

inline int worker_count(const Link& link) {
  return static_cast<int>(link.roster().workers().size());
}

/// This worker's place among the workers, from 0.
inline int worker_index(const Link& link) { return link.roster().worker_of(link.roster().rank()); }

/// Gives every worker the first one's bytes. All pass the same number.
void broadcast_bytes(Link& link, std::span<std::byte> bytes);

/// `all` has an equal part for each worker, and each has filled its own.
void all_gather_bytes(Link& link, std::span<std::byte> all);

/// Gives every worker the first one's vector or string, whatever its length.
template <class Container>
void broadcast(Link& link, Container& items) {
  std::size_t size = items.size();
  broadcast_bytes(link, std::as_writable_bytes(std::span(&size, 1)));
  items.resize(size);
  broadcast_bytes(link, std::as_writable_bytes(std::span(items)));
}

/// Every worker's value, in their order.
template <class T>
std::vector<T> all_gather(Link& link, const T& own) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> all(worker_count(link), own);
  all_gather_bytes(link, std::as_writable_bytes(std::span(all)));
  return all;
}

}  // namespace prodstream::detail
