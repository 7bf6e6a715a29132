#include "worker/stream/ring_memory.hpp"

#include "merge/node_merge.hpp"

namespace prodstream::detail {
namespace {

std::byte* attached(Memory& memory, int id) {
  if (memory.id() != id) memory = Memory::attach(id);
  return memory.data();
}

}  // namespace

int RingMemory::offer(const Roster& roster, std::int64_t stream) {
  const int worker = roster.worker_of(roster.rank());
  const bool leads = std::ranges::any_of(roster.groups(), [&](const std::vector<int>& group) {
    return group.size() > 1 && group.front() == worker;
  });
  if (!leads) return Memory::unshared;
  if (group_.data() == nullptr) {
    group_ = Memory::share(NodeMerge::control_bytes + NodeMerge::ring_bytes);
  }
  NodeMerge::clear(group_.data(), stream);
  return group_.id();
}

std::byte* RingMemory::rings(int id, std::int64_t bytes, std::int64_t stream) {
  if (id != Memory::unshared) return attached(group_, id);
  const std::size_t needed = NodeMerge::control_bytes + bytes;
  if (own_.data() == nullptr || own_.bytes() < needed) {
    own_ = {};
    own_ = Memory::allocate(needed);
  }
  NodeMerge::clear(own_.data(), stream);
  return own_.data();
}

std::byte* RingMemory::window(int id) { return attached(window_, id); }

std::byte* RingMemory::results(int id) { return attached(results_, id); }

}  // namespace prodstream::detail
