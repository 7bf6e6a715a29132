#include "merge/node_merge.hpp"

#include "common/clock.hpp"
#include "common/transport/blame.hpp"
#include "kernels/simd.hpp"

namespace prodstream::detail {
namespace {

/// Only the first member's ring has the parameters.
RowShape shape_of_others(RowShape shape) {
  shape.parameters = 0;
  return shape;
}

/// Keeps the same state of different members out of one cache set.
constexpr std::int64_t ring_gap = 5 * 64;

}  // namespace

std::int64_t microseconds() { return static_cast<std::int64_t>(now() * 1e6); }

std::int64_t NodeMerge::bytes_for(const RowShape& shape, std::int64_t members, std::int64_t states,
                                  std::int64_t extra_states) {
  return shape.extent(states, extra_states).bytes() +
         (members - 1) * (shape_of_others(shape).extent(states, extra_states).bytes() + ring_gap);
}

MergeControl& NodeMerge::control_of(std::byte* memory, std::int64_t stream) {
  return *reinterpret_cast<MergeControl*>(memory + stream % 2 * (control_bytes / 2));
}

void NodeMerge::clear(std::byte* memory, std::int64_t stream) {
  new (&control_of(memory, stream)) MergeControl();
}

NodeMerge::NodeMerge(std::byte* memory, const protocol::Route& route, std::int64_t stream,
                     std::int64_t origin, int member)
    : control_(control_of(memory, stream)),
      ranks_(route.ranks),
      origin_(origin),
      step_(route.step),
      member_(member),
      sources_(ranks_.size()) {
  const RowShape others = shape_of_others(route.shape);
  std::byte* next = memory + control_bytes;
  for (std::size_t index = 0; index < ranks_.size(); ++index) {
    const RowShape& shape = index == 0 ? route.shape : others;
    const Extent extent = shape.extent(route.ring_states, route.extra_states);
    rings_.emplace_back(shape, origin, route.ring_states, route.extra_states, next,
                        next + extent.dense);
    next += extent.bytes() + ring_gap;
  }
}

/// How far all have filled; or any lower figure, if that is less than `wanted`.
std::int64_t NodeMerge::ready(std::int64_t wanted) {
  const std::int64_t known = origin_ + control_.ready;
  if (known >= wanted || origin_ + control_.filled[laggard_] < wanted) return known;
  std::int64_t least = INT64_MAX;
  for (std::size_t index = 0; index < rings_.size(); ++index) {
    const std::int64_t filled = control_.filled[index].load(std::memory_order_acquire);
    if (filled < least) {
      least = filled;
      laggard_ = index;
    }
  }
  control_.ready.raise_to(least);
  return origin_ + least;
}

std::optional<Range> NodeMerge::next_range(Take take) {
  const std::int64_t first = claimed();
  const std::int64_t boundary = step_end(first);
  std::int64_t end = std::min(ready(boundary), boundary);
  if (end < boundary && take == Take::whole_step) return std::nullopt;
  if (end <= first) end = std::min(ready(first + 1), boundary);
  return end > first ? std::optional(Range{first, end}) : std::nullopt;
}

bool NodeMerge::relay(Outlet& outlet, Take take) {
  const std::optional<Range> range = next_range(take);
  if (!range || !outlet.has_room(range->end)) return false;
  // The mark comes before the claim, so that whoever sees the claim sees the mark too.
  std::int64_t first = range->first - origin_;
  control_.merging[member_] = first + 1;
  const bool won = control_.claimed.compare_exchange_strong(first, range->end - origin_);
  if (won) {
    control_.claimed_at.store(microseconds(), std::memory_order_relaxed);
    merge(*range, outlet.place(*range));
    outlet.deliver(*range);
  }
  control_.merging[member_] = 0;
  release(outlet);  // After a lost race too, since the mark may have held another's release back.
  return true;
}

void NodeMerge::release(Outlet& outlet) {
  std::int64_t end = control_.claimed;
  for (std::size_t index = 0; index <= rings_.size(); ++index) {
    if (const std::int64_t mark = control_.merging[index]; mark > 0) end = std::min(end, mark - 1);
  }
  outlet.all_delivered(origin_ + end);
  control_.released.raise_to(end);
}

void NodeMerge::merge(Range range, const Ring& to) {
  if (alone()) return copy_states(rings_.front(), range, to);
  const RowShape& shape = to.shape();
  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    for (std::size_t index = 0; index < rings_.size(); ++index) {
      sources_[index] = rings_[index].source(output, range.first);
    }
    const Partials merged = to.at(output, range.first);
    kernels::merge(shape.parts[output].op, sources_, range.states(), merged);
    blame(shape.parts[output].op, range.states(), merged.values);
  }
  std::copy_n(rings_.front().parameters(range.first), range.states() * shape.parameters,
              to.parameters(range.first));
}

void NodeMerge::blame(Op op, std::int64_t states, double* merged) const {
  each_spoiling(op, merged, states, [&](std::int64_t state, double* partial) {
    Blame nans;
    Blame others{.met = 1};
    const bool zero = is_zero(*partial);
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      const double value = sources_[index].values[state * partial_width];
      if (can_spoil(op, value)) (is_nan(value) ? nans : others).add(ranks_[index]);
      if (zero && others.count > 0) break;  // Zeros are common, and one witness will do.
    }
    (nans.count > 0 ? nans : others).write_to(partial);
  });
}

std::int64_t NodeMerge::furthest() const {
  std::int64_t most = 0;
  for (const Counter& filled : std::span(control_.filled).first(rings_.size())) {
    most = std::max(most, filled.load());
  }
  return origin_ + most;
}

std::vector<int> NodeMerge::laggards() const {
  const std::int64_t released = control_.released;
  std::vector<int> ranks;
  for (std::size_t index = 0; index < rings_.size(); ++index) {
    if (control_.filled[index] <= released || control_.merging[index] == released + 1) {
      ranks.push_back(ranks_[index]);
    }
  }
  return ranks;
}

}  // namespace prodstream::detail
