// How many states each of a stream's buffers holds.

#include <algorithm>
#include <bit>

#include "aggregator/control/plan.hpp"
#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/text.hpp"
#include "common/transport/frame.hpp"
#include "merge/node_merge.hpp"

namespace prodstream::detail {
namespace {

/// A piece is one frame. A GPU would finish that within a millisecond, so it may get this many.
constexpr std::int64_t frames_a_gpu_piece = 16;
/// A ring lets a rank run ahead of one that was interrupted, for a millisecond or two.
constexpr std::int64_t own_ring_bytes = 3 << 19;
/// A worker on the aggregator's node touches its source's part of the window.
constexpr std::int64_t source_window_bytes = 4 << 20;
/// A sum's extras are 17 times its partials, but cost memory only where they are written. These
/// bound the worst case, in which every state has one: in the window, and in a group's rings.
constexpr std::int64_t sums_window_bytes = 14 << 20;
constexpr std::int64_t sums_dense_bytes = 5 << 20;
constexpr std::int64_t sums_rare_bytes = 10 << 20;
/// With no fewer, one step can be written while the last is merged.
constexpr std::int64_t least_steps = 2;
constexpr std::int64_t blocks_a_window = 8;
/// Even a short stream is cut into this many blocks, so that its stages overlap.
constexpr std::int64_t least_parts = 16;
/// A plane of a block. Less would take longer to send and hand on than to store.
constexpr std::int64_t least_part_bytes = 32 << 10;

std::int64_t at_least_one(std::int64_t count) { return std::max<std::int64_t>(count, 1); }
std::int64_t whole(std::int64_t count, std::int64_t unit) { return count / unit * unit; }

/// What a state takes: in the largest source, and in the whole window.
struct StateBytes {
  std::int64_t largest_dense = 1;
  std::int64_t largest_plane = 1;
  std::int64_t largest = 1;
  std::int64_t window = 0;
  bool sums = false;  ///< Whether any source holds the partials of a sum.

  explicit StateBytes(const StreamPlan& plan) {
    if (plan.needs_reducer()) window = plan.reduced_shape().state_extent().bytes();
    for (const SourcePlan& source : plan.sources) {
      const Extent extent = source.shape.state_extent();
      sums |= extent.rare > extent.dense;
      largest_dense = std::max(largest_dense, extent.dense);
      largest_plane = std::max(largest_plane, 8 * source.shape.parameters);
      for (std::size_t output = 0; output < source.shape.parts.size(); ++output) {
        largest_plane = std::max(largest_plane, 8 * source.shape.doubles(output));
      }
      largest = std::max(largest, extent.bytes());
      window += extent.bytes() + extent.dense;  // Its frames may be waiting to be copied in.
    }
  }
};

std::int64_t states_that_fit(const StreamPlan& plan, std::int64_t state_bytes, std::int64_t memory,
                             std::int64_t least) {
  if (memory / state_bytes >= least) return memory / state_bytes;
  const bool raw = std::ranges::any_of(plan.sources, [](auto& each) { return !each.shape.folded; });
  fail(
      "--memory {} is too little for stream '{}', which needs {} for blocks of {} state{}; "
      "raise --memory{}{}",
      format_size(static_cast<double>(memory)), plan.info.name,
      format_size(static_cast<double>(state_bytes) * static_cast<double>(least)), least,
      least == 1 ? "" : "s", least > 1 ? " or lower --block-states" : "",
      raw ? ", or let the workers fold" : "");
}

/// The states that each ring of a group can hold within `budget`, with their extras or without.
std::int64_t ring_capacity(const RowShape& shape, std::int64_t members, std::int64_t budget,
                           bool with_extras) {
  const auto bytes = [&](std::int64_t states) {
    return NodeMerge::bytes_for(shape, members, states, with_extras ? states : 0);
  };
  // Rings of whole cache lines take the same for each further eight states.
  return std::max(least_steps, (budget - bytes(0)) / (bytes(8) - bytes(0)) * 8);
}

void size_rings(StreamPlan& plan, const StateBytes& bytes) {
  std::int64_t ring = std::min(plan.window_states / 2,
                               own_ring_bytes / (bytes.sums ? bytes.largest_dense : bytes.largest));
  std::int64_t extras = ring;
  std::int64_t members = 1;
  for (const SourcePlan& source : plan.sources) {
    const std::int64_t size = std::ssize(source.ranks);
    members = std::max(members, size);
    if (bytes.sums)
      extras =
          std::min(extras, sums_rare_bytes / at_least_one(size * source.shape.state_extent().rare));
    if (source.rings_id == Memory::unshared) continue;
    ring =
        std::min(ring, bytes.sums ? ring_capacity(source.shape, size, sums_dense_bytes, false)
                                  : ring_capacity(source.shape, size, NodeMerge::ring_bytes, true));
  }
  ring = at_least_one(ring);
  // Members merge side by side, each a step of its own.
  const std::int64_t steps = std::clamp<std::int64_t>(2 * members, 4, 16);
  const std::int64_t most = at_least_one(
      std::min({ring / steps, extras / least_steps, message_bytes / bytes.largest_plane}));
  // Whole vectors and batches fold fastest.
  constexpr std::int64_t unit = 64;
  plan.step = std::min(most < unit ? static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(most))
                                   : whole(most, unit),
                       plan.block_states);
  plan.ring_states = whole(ring, plan.step);
  plan.extra_states = whole(std::clamp(extras, plan.step, plan.ring_states), plan.step);
  plan.window_states = whole(plan.window_states, plan.step);
}

void place_sources(StreamPlan& plan) {
  Extent next{std::int64_t{sizeof(Counter)} * (1 + std::ssize(plan.sources)), 0};
  const auto place = [&](std::int64_t source, const RowShape& shape) {
    return WindowPlace{source, plan.window_states,
                       std::exchange(next, next + shape.extent(plan.window_states))};
  };
  for (std::int64_t index = 0; SourcePlan& source : plan.sources) {
    source.place = place(index++, source.shape);
  }
  if (plan.needs_reducer()) plan.reduced = place(0, plan.reduced_shape());
  plan.window = next;
  for (SourcePlan& source : plan.sources) source.place.offset.rare += next.dense;
  plan.reduced.offset.rare += next.dense;
}

}  // namespace

bool can_merge(const RowShape& shape, std::int64_t members) {
  const Extent state = shape.state_extent();
  const bool sums = state.rare > state.dense;
  return NodeMerge::bytes_for(shape, members, least_steps, sums ? 1 : least_steps) <=
         NodeMerge::ring_bytes - (sums ? sums_dense_bytes : 0);
}

void size_buffers(StreamPlan& plan, std::int64_t workers, std::int64_t memory,
                  std::int64_t block_states) {
  const StateBytes bytes(plan);
  const std::int64_t states = std::clamp<std::int64_t>(plan.info.states, 1, limits::states);
  const std::int64_t chosen = std::min(block_states, states);
  const std::int64_t fitting = states_that_fit(plan, bytes.window, memory, at_least_one(chosen));
  if (bytes.largest > INT32_MAX / 2) {
    fail("a raw row of {} is too large for a message; let the workers fold",
         format_size(static_cast<double>(bytes.largest)));
  }
  const std::int64_t usual = std::max<std::int64_t>(
      bytes.sums
          ? std::min(source_window_bytes / bytes.largest_dense, sums_window_bytes / bytes.largest)
          : source_window_bytes / bytes.largest,
      4);
  std::int64_t window = std::max(usual, 4 * chosen);
  std::int64_t block = std::min(usual, fitting) / blocks_a_window;
  if (plan.scheduled) {
    const std::int64_t frame = protocol::model_frame_states(bytes.largest_dense);
    plan.largest_piece = std::min(plan.uses_gpu ? frames_a_gpu_piece * frame : frame, states);
    window = std::min(std::max({window, 16 * workers * frame, 8 * plan.largest_piece}), states);
    if (!plan.needs_reducer()) block = std::min(frame, fitting / blocks_a_window);
  } else {
    window = std::min(window, 2 * states);  // A ring is half of it, and may hold a short stream.
  }
  plan.window_states = std::min(window, fitting);
  const std::int64_t part = std::max(1 + (states - 1) / least_parts,
                                     std::min(states, least_part_bytes / bytes.largest_plane));
  plan.block_states = chosen > 0 ? chosen : at_least_one(std::min(block, part));
  if (!plan.scheduled) size_rings(plan, bytes);
  if (!plan.scheduled && chosen == 0) plan.block_states = whole(plan.block_states, plan.step);
  place_sources(plan);
}

}  // namespace prodstream::detail
