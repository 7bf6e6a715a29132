#include "worker/rounds/group.hpp"

#include <sched.h>

#include <algorithm>

#include "common/mpi/transfer.hpp"

namespace prodstream::detail::rounds {
namespace {

/// What the workers tell each other before the first round.
struct Introduction {
  int memory_id;
  int cores;
  std::size_t place;  ///< The same for workers that may run on the same cores of one host.
};

Introduction introduce(const Roster& roster, int memory_id) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const std::string cores(reinterpret_cast<const char*>(&allowed), sizeof allowed);
  return {memory_id, CPU_COUNT(&allowed),
          std::hash<std::string>()(cores + roster.host(roster.rank()))};
}

}  // namespace

Group::Group(const Roster& roster, Waiter& waiter) {
  const int self = roster.worker_of(roster.rank());
  const std::vector<int>& members = *std::ranges::find_if(
      roster.groups(), [&](const auto& group) { return std::ranges::count(group, self) > 0; });
  if (self == members.front() && members.size() > 1) {
    *memory_ = Memory::share(bytes_for(members.size()));
  }

  mpi::Transfer gathered(roster.workers().size() * sizeof(Introduction));
  const std::span all(gathered.as<Introduction>(), roster.workers().size());
  all[self] = introduce(roster, memory_->id());
  if (all.size() > 1) gathered.gather(sizeof(Introduction), waiter.comm());
  waiter.until([&] { return gathered.done(); });
  if (std::ranges::count(all, all[self].place, &Introduction::place) <= all[self].cores) {
    waiter.has_own_core();
  }

  for (const std::vector<int>& group : roster.groups()) {
    const bool shares = all[group.front()].memory_id != Memory::unshared;
    leaders_.insert(leaders_.end(), group.begin(), shares ? group.begin() + 1 : group.end());
  }
  std::ranges::sort(leaders_);
  if (all[members.front()].memory_id == Memory::unshared) {
    *memory_ = Memory::allocate(bytes_for(1));
    return;
  }
  size_ = static_cast<int>(members.size());
  place_ = static_cast<int>(std::ranges::find(members, self) - members.begin());
  if (place_ > 0) *memory_ = Memory::attach(all[members.front()].memory_id);
}

}  // namespace prodstream::detail::rounds
