#pragma once

#include <memory>
#include <vector>

#include "worker/rounds/group.hpp"

namespace prodstream::detail::rounds {

class Leaders;

/// Takes the steps of rounds: through shared memory in a group, and over MPI between groups.
class Steps {
 public:
  /// Collective.
  Steps(Link& link, Waiter& waiter);
  ~Steps();

  /// Collective. Every worker gets the same bits, or fails the job because the calls do not match.
  /// No values make one step too, which checks the call.
  void reduce(const Call& call, Reduction& reduction);

 private:
  /// Room for what no other worker reads.
  struct Scratch {
    alignas(128) std::byte results[results_capacity];
    alignas(128) std::byte parcel[parcel_capacity];
  };

  void take(const Call& call, Reduction& reduction, Slice step);
  void stamp(Stamp& stamp) const { stamp.store(waiter_.steps(), std::memory_order_release); }
  void await(const Stamp& stamp) const;
  void require(const Agreement& agreement) const;
  Agreement meet(const Call& call, Reduction& reduction, Slice step);
  Parcel merged(Reduction& reduction, Slice slice, const Parcel& room);
  void share_work(Reduction& reduction, Slice step);
  [[nodiscard]] Scratch& scratch() const { return *reinterpret_cast<Scratch*>(scratch_.data()); }

  Link& link_;
  Waiter& waiter_;
  Group group_;
  bool one_group_ = group_.leaders().size() == 1;
  std::unique_ptr<Leaders> leaders_;  ///< On a leader, if there are others.
  Memory scratch_ = Memory::allocate(sizeof(Scratch));
  std::vector<Parcel> parcels_;  ///< Each member's, in this step.
};

}  // namespace prodstream::detail::rounds
