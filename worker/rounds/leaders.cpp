#include "worker/rounds/leaders.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace prodstream::detail::rounds {
namespace {

/// Up to this many values, a step gains less from shorter messages than it loses by twice as many.
constexpr std::int64_t small_step = 1024;
/// One tag does, since MPI keeps the order of the messages between two ranks.
constexpr int tag = 1;

}  // namespace

/// What some groups have brought to a step. Only the bytes in use are sent.
struct alignas(64) Leaders::Message {
  static constexpr std::int64_t disagreement = -1;

  Call first;
  std::int64_t parcel_bytes;
  /// A packed parcel. After a disagreement it is the other call instead.
  alignas(16) std::byte body[parcel_capacity];

  /// Returns what is to be sent.
  std::span<const std::byte> write(const Agreement& agreement, Reduction& reduction,
                                   const Parcel& from, Slice slice) {
    first = agreement.first;
    if (!agreement.holds()) {
      parcel_bytes = disagreement;
      std::memcpy(body, &agreement.other, sizeof(Call));
      return room().first(offsetof(Message, body) + sizeof(Call));
    }
    parcel_bytes = slice.size() == 0 ? 0 : reduction.pack(from, {body, slice});
    return room().first(offsetof(Message, body) + parcel_bytes);
  }
  std::span<std::byte> room() { return std::as_writable_bytes(std::span(this, 1)); }

  [[nodiscard]] Agreement agreement() const {
    Agreement read(first);
    if (parcel_bytes == disagreement) std::memcpy(&read.other, body, sizeof(Call));
    return read;
  }
  Parcel unpacked(Reduction& reduction, Slice slice) {
    reduction.unpack({body, slice}, parcel_bytes);
    return {body, slice};
  }
};

Leaders::Leaders(const Group& group, Waiter& waiter)
    : ranks_(group.leaders()),
      self_(static_cast<int>(std::ranges::find(ranks_, mpi::rank_in(waiter.comm())) -
                             ranks_.begin())),
      waiter_(waiter),
      stages_(stages_of(self_, static_cast<int>(ranks_.size()))),
      results_(group.common().results),
      buffers_(std::make_unique<Buffers>(
          Buffers{Memory::allocate(3 * sizeof(Message)), group.memory()})) {}

Leaders::~Leaders() {
  // A transfer is still in flight only if the job is failing. MPI may yet use its buffer.
  if (!requests_.empty()) std::ignore = buffers_.release();
}

Agreement Leaders::combine(Agreement agreement, Reduction& reduction, const Parcel& parcel) {
  const Slice step = parcel.slice;
  // Two leaders would send each other more in slices than whole.
  if (step.size() <= small_step || ranks_.size() == 2) {
    allreduce(agreement, reduction, parcel);
    if (agreement.holds()) reduction.round(parcel, step, results_);
    return agreement;
  }
  if (step.first == 0) allreduce(agreement, reduction, {});
  if (agreement.holds()) {
    const Branch leaf{self_, self_ + 1};
    reduce_scatter(agreement, reduction, parcel);
    reduction.round(parcel, slice_of(leaf, step), results_of(leaf, reduction, step).data());
    allgather(reduction, step);
  }
  return agreement;
}

/// After a stage, all leaders of its two branches have merged the same parcels in the same order.
void Leaders::allreduce(Agreement& agreement, Reduction& reduction, const Parcel& parcel) {
  const Slice step = parcel.slice;
  for (const Stage& stage : stages_) {
    const std::span bytes = outgoing().write(agreement, reduction, parcel, step);
    for (const int target : stage.targets) send(bytes, target);
    receive(incoming(0).room(), stage.source);
    finish_transfers();

    Message& earlier = stage.source < self_ ? incoming(0) : outgoing();
    Message& later = stage.source < self_ ? outgoing() : incoming(0);
    agreement = earlier.agreement();
    agreement.add(later.agreement());
    if (agreement.holds() && step.size() > 0) {
      reduction.merge(
          std::array{earlier.unpacked(reduction, step), later.unpacked(reduction, step)}, step,
          parcel);
    }
  }
}

/// The stages backwards, each with its messages turned round. Each halves what a leader holds.
void Leaders::reduce_scatter(const Agreement& agreement, Reduction& reduction,
                             const Parcel& parcel) {
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    const std::size_t senders = stage->targets.size();
    for (std::size_t index = 0; index < senders; ++index) {
      receive(incoming(index).room(), stage->targets[index]);
    }
    send(outgoing().write(agreement, reduction, parcel, slice_of(stage->other, parcel.slice)),
         stage->source);
    finish_transfers();

    const Slice kept = slice_of(stage->own, parcel.slice);
    std::array<Parcel, 3> parcels{parcel};
    for (std::size_t index = 0; index < senders; ++index) {
      parcels.at(1 + index) = incoming(index).unpacked(reduction, kept);
    }
    if (senders > 0) reduction.merge(std::span(parcels).first(1 + senders), kept, parcel);
  }
}

void Leaders::allgather(const Reduction& reduction, Slice step) {
  for (const Stage& stage : stages_) {
    receive(results_of(stage.other, reduction, step), stage.source);
    for (const int target : stage.targets) send(results_of(stage.own, reduction, step), target);
    finish_transfers();
  }
}

Slice Leaders::slice_of(Branch branch, Slice step) const {
  return {step.first + step.size() * branch.first / std::ssize(ranks_),
          step.first + step.size() * branch.end / std::ssize(ranks_)};
}

std::span<std::byte> Leaders::results_of(Branch branch, const Reduction& reduction,
                                         Slice step) const {
  const Slice slice = slice_of(branch, step);
  const std::int64_t each = reduction.sizes().result_bytes;
  return {results_ + (slice.first - step.first) * each, results_ + (slice.end - step.first) * each};
}

Leaders::Message& Leaders::outgoing() const {
  return *reinterpret_cast<Message*>(buffers_->messages.data());
}

Leaders::Message& Leaders::incoming(std::size_t index) const { return (&outgoing())[1 + index]; }

void Leaders::send(std::span<const std::byte> bytes, int leader) {
  mpi::check(MPI_Isend(bytes.data(), mpi::as_count(std::ssize(bytes)), MPI_BYTE, ranks_[leader],
                       tag, waiter_.comm(), &requests_.emplace_back(MPI_REQUEST_NULL)));
}

void Leaders::receive(std::span<std::byte> room, int leader) {
  mpi::check(MPI_Irecv(room.data(), mpi::as_count(std::ssize(room)), MPI_BYTE, ranks_[leader], tag,
                       waiter_.comm(), &requests_.emplace_back(MPI_REQUEST_NULL)));
}

void Leaders::finish_transfers() {
  for (MPI_Request& request : requests_) waiter_.until([&] { return mpi::test(request); });
  requests_.clear();
}

}  // namespace prodstream::detail::rounds
