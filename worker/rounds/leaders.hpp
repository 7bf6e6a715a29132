#pragma once

#include <array>
#include <vector>

#include "common/mpi/transfer.hpp"
#include "worker/rounds/reduction.hpp"
#include "worker/rounds/waiter.hpp"

namespace prodstream::detail::rounds {

/// What some groups have brought to a step. Only the bytes in use are sent.
struct Message {
  Agreement agreement;
  alignas(16) std::byte parcel[parcel_capacity];
};

/// Combines the groups' messages over MPI, by recursive doubling. Both sides of a pair merge in
/// the same order, so all leaders end with the same bits.
///
/// MPI_Iallreduce would need the same count on all ranks, and so could not report that it differs.
class Leaders {
 public:
  Leaders(std::vector<int> leaders, Waiter& waiter);

  /// Where this group's message goes before combine(), and where that of all groups is after it.
  [[nodiscard]] Message& own() const { return *own_->as<Message>(); }
  void combine(Reduction& reduction);

 private:
  static constexpr int tag = 1;
  static constexpr int nobody = -1;
  void trade(int to, int from, Reduction& reduction);
  void merge_with(int other, Reduction& reduction);

  std::vector<int> leaders_;
  int place_;
  Waiter& waiter_;
  std::array<mpi::Transfer, 3> buffers_{mpi::Transfer(sizeof(Message)),
                                        mpi::Transfer(sizeof(Message)),
                                        mpi::Transfer(sizeof(Message))};
  mpi::Transfer* own_ = &buffers_[0];
  mpi::Transfer* received_ = &buffers_[1];
  mpi::Transfer* spare_ = &buffers_[2];
};

}  // namespace prodstream::detail::rounds
