#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "common/shared_memory.hpp"
#include "worker/rounds/reduction.hpp"
#include "worker/rounds/waiter.hpp"

namespace prodstream::detail::rounds {

/// The number of the latest step for which something has been written.
using Stamp = std::atomic<std::uint64_t>;

/// What one member brings to a step. With a single value it fills one cache line.
struct alignas(128) Post {
  Stamp stamp;
  Call call;
  alignas(16) std::byte parcel[parcel_capacity];
};

/// What the members make of a step together. Nobody writes it before all have posted for that
/// step, and so have read the last.
struct Common {
  Stamp stamp;  ///< The leader has heard all groups, and written the agreement and the results.
  Agreement agreement;
  alignas(128) std::byte results[results_capacity];
};

/// The memory of workers that share a node, of which only the pages in use cost anything. The
/// first member is the group's leader.
class Group {
 public:
  /// Collective. If the system cannot share the memory, each member is a group of its own.
  Group(const Roster& roster, Waiter& waiter);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int place() const { return place_; }
  /// The leaders of all groups, in ascending order.
  [[nodiscard]] const std::vector<int>& leaders() const { return leaders_; }

  [[nodiscard]] std::shared_ptr<const Memory> memory() const { return memory_; }
  [[nodiscard]] Common& common() const { return *reinterpret_cast<Common*>(memory_->data()); }
  /// Says that a member has done its slice of a step's values.
  [[nodiscard]] Stamp& slice_done(int member) const { return at(member).slice_done; }
  /// A member has two in turn, since it may be a step ahead of one that still reads.
  [[nodiscard]] Post& post(int member, std::uint64_t step) const {
    return at(member).posts[step % 2];
  }

 private:
  struct Member {
    Stamp slice_done;
    Post posts[2];
  };
  static std::size_t bytes_for(std::size_t members) {
    return sizeof(Common) + members * sizeof(Member);
  }
  [[nodiscard]] Member& at(int member) const {
    return *reinterpret_cast<Member*>(memory_->data() + bytes_for(member));
  }

  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  int size_ = 1;
  int place_ = 0;
  std::vector<int> leaders_;
};

}  // namespace prodstream::detail::rounds
