#pragma once

#include "aggregator/monitor/stream_watch.hpp"
#include "aggregator/reduce/pipeline.hpp"
#include "aggregator/window/feed.hpp"
#include "aggregator/write/block_writer.hpp"
#include "common/sync_points.hpp"

namespace prodstream::detail {

/// One stream on the aggregator. The feed fills the window, whole states leave that as blocks
/// through the pipeline, and the writer stores them.
class StreamRun {
 public:
  /// What a job's streams share.
  struct Shared {
    const Roster& roster;
    const AggregatorOptions& options;
    WorkerChannels& channels;
    Pipeline& pipeline;
    std::shared_ptr<Memory>& window_memory;
    Memory& results_memory;
  };

  /// Tells the workers that it is open. `store` may be null.
  StreamRun(StreamPlan plan, std::int64_t number, const Shared& shared, Store* store,
            bool announced);

  [[nodiscard]] const StreamPlan& plan() const { return plan_; }
  [[nodiscard]] bool announced() const { return watch_.announced(); }
  BlockWriter& writer() { return writer_; }
  Feed& feed() { return *feed_; }

  /// A Frame, or another request that is for the feed.
  void receive(int worker, const protocol::Request& request, const Bytes& message);
  void count_receiving(double seconds) { receiving_seconds_ += seconds; }
  /// Returns whether it found work.
  bool poll(bool pumping);

  /// Someone waits for the states below `end`, so they do not wait for their block to fill.
  void hurry(std::int64_t end) { hurried_ = end; }
  /// All sources have delivered the states below this, and they will be stored.
  [[nodiscard]] std::int64_t whole_states() const {
    return held_ ? window_.handed_on() : window_.whole();
  }
  /// The workers have synced up to `end`, and all that they pushed is stored.
  void synced(std::int64_t end);
  /// No more blocks are submitted.
  void hold() { held_ = true; }
  /// Whether the states below `end` are stored, and no block is on its way.
  [[nodiscard]] bool stored(std::int64_t end) const {
    return pipeline_.idle() && pipeline_.finished() >= end;
  }

  /// Logs the last progress line and returns the summary. All `states` are stored.
  Summary close(std::int64_t states);
  [[nodiscard]] Progress progress() const;

 private:
  void receive(int worker, const protocol::Findings& findings);
  void warn_of_negatives(const Summary& summary) const;
  bool submit_block(double time);
  [[nodiscard]] Reading read(double time) const;
  [[nodiscard]] std::string gpu() const;

  StreamPlan plan_;
  std::int64_t number_;
  Pipeline& pipeline_;
  Store* store_;
  const std::vector<int>& ranks_;
  Auditor auditor_;
  BlockWriter writer_;
  WindowRings rings_;
  Window window_;
  std::unique_ptr<Feed> feed_;
  std::int64_t frame_bytes_ = 0;
  double receiving_seconds_ = 0;
  StreamWatch watch_;
  std::int64_t hurried_ = 0;
  std::int64_t synced_ = 0;
  SyncPoints sync_points_;
  std::int64_t negative_state_ = -1;  ///< One in which a worker has seen a negative factor.
  bool worker_checks_best_ = false;
  bool held_ = false;
  double last_block_;
};

}  // namespace prodstream::detail
