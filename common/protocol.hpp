#pragma once

// What workers and the aggregator say to each other, after the handshake in mpi/roster.hpp.
// docs/architecture.md shows the order of the messages.

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/aggregator_options.hpp"
#include "common/audit_findings.hpp"
#include "common/shared_memory.hpp"
#include "common/stream_info.hpp"
#include "common/transport/bytes.hpp"
#include "common/transport/shared_window.hpp"
#include "prodstream/summary.hpp"

namespace prodstream::detail::protocol {

/// Raise it with any change to this file, to a frame's body or to a partial's encoding.
constexpr std::uint32_t version = 4;

/// One tag each way keeps a rank's messages in order: its failure cannot overtake its frames.
enum Tag : int { request_tag = 1, reply_tag, first_plane_tag, last_tag = 32767 };

/// The first row of a shard.
constexpr std::int64_t shard_start(std::int64_t rows, std::int64_t shards, std::int64_t shard) {
  return shard * (rows / shards) + (shard < rows % shards ? shard : rows % shards);
}
/// Shard 0 has one factor more than its rows: the prior.
constexpr std::int64_t shard_width(std::int64_t rows, std::int64_t shards, std::int64_t shard) {
  return shard_start(rows, shards, shard + 1) - shard_start(rows, shards, shard) +
         (shard == 0 ? 1 : 0);
}
/// What a model's pieces of this shard hold. Each output has the rows of its total width.
RowShape shard_shape(const StreamInfo& info, Fold fold, std::int64_t shards, std::int64_t shard);

// Requests. Begin, Open, Sync, Close and Finish are answered once every worker has made them.

/// The program's options, which the first worker sends to a launched aggregator before all else.
struct Start {
  AggregatorOptions options;
};
/// A worker has entered a later run_model of the job.
struct Begin {
  bool quiet = false;
};

/// What a model's call says about its place in the results file.
struct ScanOptions {
  bool named = false;  ///< If not, the aggregator chooses a name that is free.
  bool resume = false;
  bool overwrite = false;
};

struct Open {
  StreamInfo info;  ///< total_width is -1 if pushing workers leave it open.
  Fold fold = Fold::automatic;
  Gather gather = Gather::none;
  bool random = false;
  std::vector<std::int64_t> widths;  ///< A pushing worker's, for each output.
  bool weighted = false;             ///< Whether it has weights, and therefore folds.
  int rings_id = Memory::unshared;   ///< The memory of its group, if it is the group's first.
  std::int64_t shards = 0;           ///< A model's; else 0.
  bool uses_gpu = false;             ///< Whether this worker of a model may compute on one.
  std::int64_t first_piece = 1;      ///< The states that it starts with; 0 if it stands aside.
  bool audited = false;              ///< Whether its workers audit it: a model, but no formula.
  bool is_study = false;             ///< Whether each state is a fit, whose errors may be NaN.
  ScanOptions scan;
};
/// How far a worker has come, which all that push must agree on.
struct Position {
  std::int64_t pushed = -1;  ///< -1 for a worker of width 0.
  std::int64_t synced = 0;   ///< Where the results end that a Sync asks for.
  std::uint64_t parameter_digest = 0;
};
struct Sync {
  Position position;
};
struct Close {
  Position position;
  double computing_seconds = 0;
};
struct Finish {};
/// Its body follows it: see transport/frame.hpp.
struct Frame {
  std::int64_t stream = 0;  ///< Opened::stream. A model's late piece may be of an earlier one.
  std::int64_t source = 0;
  Range range;
  double loading_seconds = 0;  ///< What a model's piece took.
  double computing_seconds = 0;
  std::int64_t gpu_states = 0;  ///< Those of the range that a GPU computed.
  std::int64_t more = 0;        ///< 1 if a later frame has more of the piece, and its times.
};
/// The most states in a model's frame. Its worker keeps its sends moving, so they may be large.
constexpr std::int64_t model_frame_states(std::int64_t state_bytes) {
  return std::max<std::int64_t>(1, (256 << 10) / std::max<std::int64_t>(1, state_bytes));
}
/// Asks for a Room of at least this limit.
struct WantRoom {
  std::int64_t limit = 0;
};
/// Whom a group's merging has long been waiting for.
struct Lagging {
  std::int64_t source = 0;
  std::vector<int> ranks;
  std::int64_t furthest = 0;  ///< The most states that a member has pushed.
};
/// Asks for stored results of the open stream, or else of the last.
struct Fetch {
  Range range;
};
/// A model's worker takes no more pieces of this stream, and drops those that it has.
struct Retire {};
/// A model's worker has seen its stream close, so it has not stalled.
struct Left {};
/// What the other workers are doing when one fails.
enum class Others {
  may_be_elsewhere,  ///< They are told if they call prodstream within a few seconds.
  are_in_this_call,  ///< They are in the same collective call, or on their way to it.
  are_aborted,       ///< They are not told.
};

struct Failure {
  std::string cause;
  /// No state from here on can be whole; -1 for a rank that pushes none.
  std::int64_t pushed = -1;
  Others others = Others::may_be_elsewhere;
};

/// The answer to Failed, and a worker's last message.
struct Acknowledge {};

/// What a worker has found out about its factors. It comes before the states that it bears on.
struct Findings {
  std::int64_t stream = 0;
  /// States that every worker computes alone: of the first shard, or on a resume of all shards.
  std::vector<Finding> alone = {};
  std::vector<Finding> others = {};  ///< They only show the factors' type.
  std::vector<double> noise = {};    ///< How far each output moved when it was computed again.
  std::string state_by_state = {};   ///< Why the model is called so, if it is.
  bool sent_wrong_states = false;    ///< Whether that showed too late.
  std::int64_t negative_state = -1;  ///< One that has a negative factor.
  bool checks_best = false;          ///< Whether this worker will look at the best state's signs.
};
struct Note {
  std::string text;
  bool warning = false;
};
struct Describe {};
/// A worker's findings for --check, after probe_messages() frames of nothing.
struct Checked {
  int gpus = 0;
};
using Request =
    std::variant<Start, Begin, Open, Sync, Close, Finish, Frame, WantRoom, Lagging, Fetch, Retire,
                 Left, Failure, Acknowledge, Findings, Note, Describe, Checked>;

// Replies.

/// A whole step without extras is sent as its bare planes, which are received straight into the
/// window. A plane's tag says where it goes.
struct PlaneTags {
  /// The tag of the source's first plane in the window's first step; 0 if it sends only frames.
  int first = 0;
  int a_step = 0;  ///< The planes of all sources.

  [[nodiscard]] int of(std::int64_t step_in_window, std::size_t plane) const {
    return first + static_cast<int>(step_in_window * a_step + static_cast<std::int64_t>(plane));
  }
};

/// How a pushing worker's rows reach the window.
struct Route {
  std::vector<int> ranks;  ///< Those that merge into one source; empty for a worker of width 0.
  RowShape shape;          ///< The source's.
  int rings_id = Memory::unshared;
  std::int64_t step = 1;         ///< States are merged in aligned ranges of at most so many,
  std::int64_t ring_states = 1;  ///< and each worker's ring holds so many.
  std::int64_t extra_states = ring_states;  ///< Its extras lie in a shorter ring: whole steps.
  WindowPlace place;
  int window_id = Memory::unshared;  ///< If it is `unshared`, the source sends frames.
  PlaneTags tags;
};
struct Begun {};

struct Opened {
  std::int64_t stream = 0;  ///< It counts the job's streams.
  std::int64_t first_state = 0;
  std::int64_t stored_states = 0;
  /// A model's stored states to compute again. The first ones stand in for the states from
  /// first_state up to stored_states, and the others are for a model that is cheap enough.
  std::vector<std::int64_t> checked_states;
  /// Empty, or the stored states' ParameterDigest, which a model's longer table must begin with.
  std::vector<std::uint64_t> stored_parameters;
  std::string sync_points;        ///< The stored run's; see SyncPoints.
  std::int64_t contributors = 0;  ///< The pushing workers that have any width, or the shards.
  std::int64_t largest_piece = 1;
  bool any_frames = false;  ///< Whether some source sends frames.
  Route route;
  /// Where all results will lie when the stream closes, if all who gather them can attach that.
  int results_id = Memory::unshared;
};
/// Frames may hold the states below `limit`.
struct Room {
  std::int64_t limit = 0;
};
/// Work for a model's worker.
struct Assignment {
  std::int64_t shard = 0;
  Range range;
};
struct Synced {
  std::int64_t end = 0;
};
/// A model's workers get it unasked, once the results file is written.
struct Closed {
  Summary summary;
  std::string name;
  std::string output;  ///< The results file; empty if there is none.
  std::string job_id;  ///< As that file has it.
};
/// The results follow it, output by output.
struct Fetched {
  Range range;
};
/// All have asked to finish. Storing comes next.
struct Finishing {};

/// The job has failed, and this is the first cause. Storing comes next.
struct Failed {
  std::string cause;
};

/// The last reply of every job. The finished states are stored.
struct Finished {
  int abort_status = 0;            ///< Unless it is 0, the job is about to be aborted with it.
  bool finalize_may_hang = false;  ///< A worker has died, or may yet die unnoticed.
};

struct Description {
  std::string gpu;
};
using Reply = std::variant<Begun, Opened, Room, Assignment, Synced, Closed, Fetched, Finishing,
                           Failed, Finished, Description>;

/// Writes over `blank`. A body may be appended to a Frame or a Fetched.
Bytes encode(const Request& request, Bytes blank = {});
Bytes encode(const Reply& reply, Bytes blank = {});
/// These throw an Error if the message is malformed.
Request decode_request(const Bytes& bytes);
Reply decode_reply(const Bytes& bytes);

/// A message begins with its kind, in as many bytes as keep the rest aligned.
using Kind = std::uint64_t;
template <class Header>
std::span<const std::uint8_t> body_of(const Bytes& bytes) {
  return std::span(bytes).subspan(sizeof(Kind) + sizeof(Header));
}

// The traffic of --check.
constexpr int probe_bytes = 56 << 10;
constexpr int probe_messages(int workers) { return 4 + 16384 / workers; }

}  // namespace prodstream::detail::protocol
