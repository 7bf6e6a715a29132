#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <vector>

#include "aggregator/scheduler/idle_workers.hpp"
#include "aggregator/scheduler/min_tree.hpp"
#include "aggregator/scheduler/placement.hpp"
#include "aggregator/scheduler/shard_progress.hpp"
#include "aggregator/scheduler/speed.hpp"
#include "aggregator/scheduler/worker_hints.hpp"

namespace prodstream::detail {

/// Consecutive states of one shard, for one worker to compute.
struct Piece {
  int worker = 0;
  int shard = 0;
  std::int64_t first_state = 0;
  std::int64_t states = 0;
};

/// What a worker measured for a piece, in seconds.
struct PieceTimes {
  double loading = 0;    ///< Switching to the piece's shard; 0 if it was the current one.
  double computing = 0;  ///< Filling and encoding the rows.
};

/// Hands out a model's (shard, state) pairs by measured speed. A plain state machine: it has no
/// MPI and no clock, and `now` is in seconds from any origin.
class Scheduler {
 public:
  /// A worker holds at most this many pieces, and returns them in the order it got them.
  static constexpr int pieces_in_flight = 2;

  struct Plan {
    int workers = 1;
    int shards = 1;
    std::int64_t first_state = 0;      ///< Earlier states are stored already.
    std::int64_t states = 0;           ///< One past the last state.
    std::int64_t window = 1;           ///< No piece reaches past the retired states plus this.
    std::int64_t largest_piece = 1;    ///< In states.
    std::vector<WorkerHints> hints{};  ///< Of each worker; those left out have the usual ones.
  };

  explicit Scheduler(const Plan& plan);

  /// Appends the pieces to send now. Cheap when nothing has changed: call it at every poll, after
  /// complete() for the answers that are waiting, or their workers will seem late.
  void assign(double now, std::vector<Piece>& pieces);

  /// Takes back the oldest piece that worker `id` holds. Work done twice counts once, and a late
  /// piece may lie partly or wholly below the retired states.
  void complete(int id, const PieceTimes& times, double now);

  /// The worker is gone for good; what it held goes to others, and its late answers are ignored.
  void lose(int id);

  /// Gives work to those that stood aside. A lost or late worker calls them too.
  void call_reserves();

  /// Every shard of every state below this is complete.
  [[nodiscard]] std::int64_t finished() const { return finished_.least_key(); }

  /// States below `state`, at most finished(), have left the window.
  void retire(std::int64_t state);

  /// The workers that hold the pieces on which finished() waits, for the stall message.
  [[nodiscard]] std::vector<int> awaited_workers() const;

 private:
  struct HeldPiece {
    int shard = 0;
    StateRange range;
    bool loads = false;     ///< The worker switches shards for it.
    bool released = false;  ///< Its states are open to other workers too.
  };

  /// Only a present worker counts as a holder of its shard. An overdue one returns by answering.
  enum class Presence { present, reserve, overdue, lost };

  struct Worker {
    int shard = 0;  ///< That of its newest piece.
    bool has_loaded = false;
    Presence presence = Presence::present;
    WorkerHints hints;
    Speed speed;
    double started = 0;  ///< When it began its oldest piece.
    double stays_until = -std::numeric_limits<double>::infinity();
    boost::container::static_vector<HeldPiece, pieces_in_flight> held;
  };

  // Handing out: scheduler.cpp.
  Worker& checked_worker(int id);
  void advance_limit();
  void feed(int id, double now, std::vector<Piece>& pieces);
  bool wake(int id, double now, std::vector<Piece>& pieces);
  [[nodiscard]] std::optional<int> choose_shard(const Worker& worker, double now) const;
  void hand_out(int id, int shard, double now, std::vector<Piece>& pieces);
  void set_presence(Worker& worker, Presence presence);
  [[nodiscard]] bool has_room(int shard) const { return shards_[shard].first_open() < limit_; }

  // Sizing pieces: piece_size.cpp.
  [[nodiscard]] std::int64_t first_piece_size(const Worker& worker) const;
  [[nodiscard]] std::int64_t piece_size(const Worker& worker) const;
  [[nodiscard]] bool wants_piece(const Worker& worker) const;
  [[nodiscard]] double expected_seconds(const Worker& worker, const HeldPiece& piece) const;
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] double window_seconds(const Worker& worker) const;

  // Taking work from late workers: rescue.cpp.
  void rescue(double now);
  [[nodiscard]] bool is_overdue(const Worker& worker, bool others_wait, double now) const;
  void release_if_slower(Worker& worker, const Worker& idle, double now);
  [[nodiscard]] bool holds_others_up(const HeldPiece& piece) const;
  [[nodiscard]] bool will_fill_window(const HeldPiece& piece) const;
  void release(HeldPiece& piece);

  Plan plan_;
  std::pmr::unsynchronized_pool_resource memory_;  ///< Recycles the nodes of the sets and maps.
  std::vector<Worker> workers_;
  std::vector<ShardProgress> shards_;
  MinTree<std::int64_t> finished_;
  Placement placement_;
  IdleWorkers idle_;
  std::vector<int> answered_;  ///< Workers to feed at the next assign().
  std::vector<int> opened_;    ///< Shards that gained open states since the last assign().
  std::int64_t retired_;
  std::int64_t limit_;       ///< Pieces end at or below this.
  std::int64_t fresh_work_;  ///< (shard, state) pairs never handed out.
  std::optional<double> began_;
  double age_ = 0;  ///< The seconds from the first assign() to the latest.
  bool has_gpu_ = false;
  std::int64_t first_work_ = 0;  ///< The states of all first pieces.
  std::vector<int> reserves_;
  double next_rescue_ = -std::numeric_limits<double>::infinity();
};

}  // namespace prodstream::detail
