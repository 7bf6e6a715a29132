#pragma once

#include <memory>
#include <vector>

#include "worker/rounds/group.hpp"
#include "worker/rounds/tree.hpp"

namespace prodstream::detail::rounds {

/// Combines the groups' parcels over MPI, so that all leaders end with the same bits.
///
/// A small step goes whole, by recursive doubling, and the agreement goes with it. Those messages
/// take the same ways whatever the call, so calls that differ still meet. MPI_Iallreduce would need
/// the same count on all ranks, and so could not report that it differs.
///
/// A large step is a reduce-scatter and an allgather, between which each leader rounds one slice.
/// A round takes that way only once its agreement has been seen to hold.
class Leaders {
 public:
  Leaders(const Group& group, Waiter& waiter);
  Leaders(const Leaders&) = delete;
  Leaders& operator=(const Leaders&) = delete;
  ~Leaders();

  /// Takes this group's agreement and parcel, which it overwrites. If the calls match, it writes
  /// the group's results. In a round's first step it returns the agreement of all groups.
  Agreement combine(Agreement agreement, Reduction& reduction, const Parcel& parcel);

 private:
  struct Message;
  /// All that MPI may be using.
  struct Buffers {
    Memory messages;
    std::shared_ptr<const Memory> group;
  };

  void allreduce(Agreement& agreement, Reduction& reduction, const Parcel& parcel);
  void reduce_scatter(const Agreement& agreement, Reduction& reduction, const Parcel& parcel);
  void allgather(const Reduction& reduction, Slice step);

  /// The part of a large step that these leaders round.
  [[nodiscard]] Slice slice_of(Branch branch, Slice step) const;
  [[nodiscard]] std::span<std::byte> results_of(Branch branch, const Reduction& reduction,
                                                Slice step) const;
  [[nodiscard]] Message& outgoing() const;
  [[nodiscard]] Message& incoming(std::size_t index) const;
  void send(std::span<const std::byte> bytes, int leader);
  void receive(std::span<std::byte> room, int leader);
  void finish_transfers();

  std::vector<int> ranks_;
  int self_;
  Waiter& waiter_;
  std::vector<Stage> stages_;
  std::byte* results_;
  std::unique_ptr<Buffers> buffers_;
  std::vector<MPI_Request> requests_;
};

}  // namespace prodstream::detail::rounds
