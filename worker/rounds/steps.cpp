#include "worker/rounds/steps.hpp"

#include <algorithm>

#include "worker/rounds/leaders.hpp"

namespace prodstream::detail::rounds {
namespace {

/// Up to this many values over all members, it is quicker for each to merge them all than to wait
/// a second time.
constexpr std::int64_t few_values = 512;
/// Members share a larger step in slices of a multiple of this many values.
constexpr std::int64_t slice_unit = 16;
/// A worker that waits for nobody takes steps that fit its first cache.
constexpr std::int64_t lone_step = 1024;

}  // namespace

Steps::Steps(Link& link, Waiter& waiter)
    : link_(link), waiter_(waiter), group_(link.roster(), waiter), parcels_(group_.size()) {
  if (!one_group_ && group_.place() == 0) leaders_ = std::make_unique<Leaders>(group_, waiter);
}

Steps::~Steps() = default;

void Steps::reduce(const Call& call, Reduction& reduction) {
  const std::int64_t values = reduction.sizes().values;
  std::int64_t most = reduction.sizes().step_values;
  if (one_group_ && group_.size() == 1) most = std::min(most, lone_step);
  for (std::int64_t first = 0; first == 0 || first < values; first += most) {
    take(call, reduction, {first, std::min(first + most, values)});
  }
}

void Steps::take(const Call& call, Reduction& reduction, Slice step) {
  const Parcel own{scratch().parcel, step};
  if (call.kind == Kind::own_rows) {
    reduction.fill(own);
    reduction.round(own, step, scratch().results);
    return reduction.take(step, scratch().results);
  }
  const Agreement agreement = meet(call, reduction, step);
  if (one_group_) require(agreement);

  if (one_group_ && (group_.size() == 1 || step.size() * group_.size() <= few_values)) {
    reduction.round(merged(reduction, step, own), step, scratch().results);
    return reduction.take(step, scratch().results);
  }
  if (agreement.holds()) share_work(reduction, step);
  Common& common = group_.common();
  if (leaders_) {
    common.agreement = leaders_->combine(agreement, reduction, parcels_.front());
    stamp(common.stamp);
  }
  if (!one_group_) {
    await(common.stamp);
    if (step.first == 0) require(common.agreement);
  }
  reduction.take(step, common.results);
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

Agreement Steps::meet(const Call& call, Reduction& reduction, Slice step) {
  waiter_.begin(call);
  const auto post = [&](int member) -> Post& { return group_.post(member, waiter_.steps()); };
  Post& own = post(group_.place());
  reduction.fill({own.parcel, step});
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
    parcels_[member] = {post(member).parcel, step};
  }
  return agreement;
}

Parcel Steps::merged(Reduction& reduction, Slice slice, const Parcel& room) {
  if (parcels_.size() == 1) return parcels_.front();
  reduction.merge(parcels_, slice, room);
  return room;
}

/// Each member merges a slice. With no other group it rounds that too; otherwise it leaves it in
/// the leader's parcel.
void Steps::share_work(Reduction& reduction, Slice step) {
  const bool few = step.size() * group_.size() <= few_values;
  const std::int64_t slices = few ? 1 : group_.size();
  const std::int64_t length = (step.size() / (slices * slice_unit) + 1) * slice_unit;
  const std::int64_t offset = group_.place() * length;
  if (offset < step.size()) {
    const Slice slice{step.first + offset, std::min(step.first + offset + length, step.end)};
    if (one_group_) {
      const Parcel room{scratch().parcel, slice};
      reduction.round(merged(reduction, slice, room), slice,
                      group_.common().results + offset * reduction.sizes().result_bytes);
    } else {
      merged(reduction, slice, parcels_.front());
    }
    stamp(group_.slice_done(group_.place()));
  }
  if (one_group_ || leaders_) {
    for (int member = 0; member * length < step.size(); ++member) await(group_.slice_done(member));
  }
}

}  // namespace prodstream::detail::rounds
