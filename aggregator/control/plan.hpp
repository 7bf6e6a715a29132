#pragma once

// From the workers' Open requests to one stream, its sources and the sizes of its buffers. No MPI.

#include <span>
#include <vector>

#include "aggregator/scheduler/worker_hints.hpp"
#include "common/protocol.hpp"

namespace prodstream::detail {

/// A group whose rows are merged, a pushing rank on its own, or a shard of a model.
struct SourcePlan {
  std::vector<int> ranks;  ///< Empty for a shard.
  RowShape shape;
  int rings_id = Memory::unshared;
  WindowPlace place;
};

struct StreamPlan {
  StreamInfo info;
  Gather gather = Gather::none;
  bool random = false;
  bool scheduled = false;  ///< Whether it is a model's.
  bool audited = false;    ///< As in protocol::Open.
  bool is_study = false;   ///< The same.
  bool uses_gpu = false;   ///< Whether any of the model's workers may use one.
  /// Whether a group's rings did not fit its shared memory, so each rank is a source of its own.
  bool too_large_to_merge = false;
  std::vector<SourcePlan> sources;
  std::vector<std::int64_t> widths;  ///< Of each pushing worker.
  std::vector<WorkerHints> hints;    ///< Of each of a model's workers.
  std::int64_t contributors = 0;     ///< The ranks that have any width, or the shards.

  // In states.
  std::int64_t step = 1;           ///< The most that a group merges at a time.
  std::int64_t ring_states = 1;    ///< What each pushing worker holds: whole steps.
  std::int64_t extra_states = 1;   ///< How many of those have a place for extras: whole steps.
  std::int64_t largest_piece = 1;  ///< The most in one assignment to a model's worker.
  std::int64_t block_states = 1;   ///< The most that is reduced and stored at a time.
  std::int64_t window_states = 1;  ///< How far past the stored states a source may deliver.

  WindowPlace reduced;  ///< Where the reducer writes.
  Extent window;        ///< All of the window's memory. The dense part comes first.

  /// A state with one folded source is reduced already.
  [[nodiscard]] bool needs_reducer() const {
    return sources.size() != 1 || !sources.front().shape.folded;
  }
  /// Whether the stream is so short that opening and closing it take much of its time.
  [[nodiscard]] bool is_short() const {
    return !scheduled && info.states <= short_results / info.output_count();
  }
  static constexpr std::int64_t short_results = 1 << 16;
  [[nodiscard]] RowShape reduced_shape() const;
};

/// `opens[i]` came from `ranks[i]`, and `groups` are Roster::groups(). Throws an Error if they
/// disagree, or do not fit `memory`. `block_states` is the user's choice, or 0.
StreamPlan plan_stream(std::span<const protocol::Open> opens, std::span<const int> ranks,
                       const std::vector<std::vector<int>>& groups, std::int64_t memory,
                       std::int64_t block_states);

/// Sets the sizes and places of a plan that has its sources.
void size_buffers(StreamPlan& plan, std::int64_t workers, std::int64_t memory,
                  std::int64_t block_states);

/// Whether the rings of such a group fit its shared memory.
bool can_merge(const RowShape& shape, std::int64_t members);

}  // namespace prodstream::detail
