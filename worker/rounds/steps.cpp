#include "worker/rounds/steps.hpp"

#include <algorithm>
#include <cstring>

namespace prodstream::detail::rounds {
namespace {

/// Up to this many values over all members, it is quicker for each to merge them all than to wait
/// a second time.
constexpr std::int64_t few_values = 512;
/// Members share a larger step in slices of a multiple of this many values.
constexpr std::int64_t slice_unit = 16;

}  // namespace

Steps::Steps(Link& link, Waiter& waiter)
    : link_(link), waiter_(waiter), group_(link.roster(), waiter), parcels_(group_.size()) {
  if (!one_group_ && group_.place() == 0)
    leaders_ = std::make_unique<Leaders>(group_.leaders(), waiter);
}

void Steps::take(const Call& call, Reduction& reduction) {
  Common& own = *reinterpret_cast<Common*>(scratch_.data());
  if (call.kind == Kind::own_rows) {
    reduction.fill(own.parcel);
    reduction.round(own.parcel, 0, reduction.values(), own.results);
    return reduction.take(own.results);
  }
  const Agreement agreement = meet(call, reduction);
  if (one_group_) require(agreement);

  const std::int64_t values = reduction.values();
  if (one_group_ && (group_.size() == 1 || values * group_.size() <= few_values)) {
    reduction.round(merged(reduction, 0, values, own.parcel), 0, values, own.results);
    reduction.take(own.results);
    return;
  }
  std::byte* parcel = agreement.holds() ? share_work(reduction) : nullptr;
  Common& common = group_.common();
  if (!one_group_) {
    if (leaders_) lead(agreement, reduction, parcel);
    await(common.stamp);
    require(common.agreement);
  }
  reduction.take(common.results);
}

void Steps::await(const Stamp& stamp) const {
  waiter_.until([&] { return stamp.load(std::memory_order_acquire) == waiter_.steps(); });
}

void Steps::require(const Agreement& agreement) const {
  const Call& all = agreement.first;
  if (!agreement.holds()) link_.ending().fail_job("{}", disagreement(all, agreement.other));
  if (all.total_width != Call::unchecked && all.total_width != all.width && all.states > 0) {
    link_.ending().fail_call(
        "the widths in {} add up to {} over {} ranks, but its total_width is {}", name_of(all.kind),
        all.width, link_.roster().workers().size(), all.total_width);
  }
}

Agreement Steps::meet(const Call& call, Reduction& reduction) {
  waiter_.begin(call);
  const auto post = [&](int member) -> Post& { return group_.post(member, waiter_.steps()); };
  Post& own = post(group_.place());
  reduction.fill(own.parcel);
  own.call = call;
  stamp(own.stamp);

  for (int member = 0; member < group_.size(); ++member) __builtin_prefetch(&post(member));
  int member = 0;
  waiter_.until([&] {
    const auto posted = [&] { return post(member).stamp.load(std::memory_order_acquire); };
    while (member < group_.size() && posted() == waiter_.steps()) ++member;
    return member == group_.size();
  });
  Agreement agreement(post(0).call);
  for (member = 0; member < group_.size(); ++member) {
    if (member > 0) agreement.add(post(member).call);
    parcels_[member] = post(member).parcel;
  }
  return agreement;
}

std::byte* Steps::merged(Reduction& reduction, std::int64_t first, std::int64_t end,
                         std::byte* room) {
  if (parcels_.size() == 1) return parcels_.front();
  reduction.merge(parcels_, first, end, room);
  return room;
}

/// Each member merges a slice, and with no other group it rounds that too. Returns the group's
/// parcel, which is whole for a leader.
std::byte* Steps::share_work(Reduction& reduction) {
  const std::int64_t values = reduction.values();
  const bool few = values * group_.size() <= few_values;
  const std::int64_t slices = few ? 1 : group_.size();
  const std::int64_t length = (values / (slices * slice_unit) + 1) * slice_unit;
  const std::int64_t first = group_.place() * length;
  std::byte* parcel = group_.common().parcel;
  if (first < values) {
    const std::int64_t end = std::min(first + length, values);
    parcel = merged(reduction, first, end, parcel);
    if (one_group_) reduction.round(parcel, first, end, group_.common().results);
    stamp(group_.slice_done(group_.place()));
  }
  if (one_group_ || leaders_) {
    for (int member = 0; member * length < values; ++member) await(group_.slice_done(member));
  }
  return parcel;
}

void Steps::lead(const Agreement& agreement, Reduction& reduction, std::byte* parcel) {
  leaders_->own().agreement = agreement;
  if (agreement.holds()) std::memcpy(leaders_->own().parcel, parcel, reduction.bytes(parcel));
  leaders_->combine(reduction);

  Message& all = leaders_->own();
  Common& common = group_.common();
  if (all.agreement.holds()) reduction.round(all.parcel, 0, reduction.values(), common.results);
  common.agreement = all.agreement;
  stamp(common.stamp);
}

}  // namespace prodstream::detail::rounds
