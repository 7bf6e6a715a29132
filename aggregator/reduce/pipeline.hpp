#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>

#include "aggregator/reduce/reducer.hpp"

namespace prodstream::detail {

/// The two threads behind the receiving one: the first starts each block's reduction, the second
/// waits for it and hands the block to the sink. Blocks keep their order. Call it from one thread
/// at a time.
class Pipeline {
 public:
  using Sink = std::function<void(const Block&)>;

  /// `wake` is called from the other threads when something has changed.
  explicit Pipeline(std::function<void()> wake);
  ~Pipeline();

  /// Opens the reducer on the reducing thread, so that receiving can go on while a GPU starts. Only
  /// the first call counts.
  void start_reducer(const DeviceChoice& choice);
  [[nodiscard]] bool reducer_starting() const;
  [[nodiscard]] bool reducer_ready() const {
    return reducer_asked_ && !reducer_starting() && !failed();
  }
  /// The GPU's name; empty for the CPU, or if no reducer was started. It waits for one that is
  /// starting, and throws what that threw.
  [[nodiscard]] std::string gpu() const;

  /// Takes a stream's blocks from `first_state` on. The pipeline is idle. The blocks of a
  /// `short_stream` that need no GPU are done within submit(), since waking the threads would take
  /// longer.
  void begin(const WindowRings& rings, bool reduces, bool short_stream, std::int64_t first_state,
             Sink sink);
  [[nodiscard]] bool has_room() const { return submitted_ - released_ < pipeline_blocks; }
  void submit(Range range, Interval receiving);
  /// The states below this have been through the sink.
  [[nodiscard]] std::int64_t finished() const { return finished_; }

  /// Whether every submitted block has been through the sink, or was dropped after a failure.
  [[nodiscard]] bool idle() const { return released_ == submitted_; }
  [[nodiscard]] bool failed() const;
  /// Throws what the reducer or the sink threw.
  void rethrow_failure() const;

  /// Running totals, for the monitor.
  [[nodiscard]] double reducing_seconds() const { return reducing_seconds_; }
  [[nodiscard]] double storing_seconds() const { return storing_seconds_; }

 private:
  struct Threads;
  [[nodiscard]] bool start(Block& block);
  void store(Block& block, bool started);
  bool guarded(const std::function<void()>& step);

  std::function<void()> wake_;
  Sink sink_;
  const WindowRings* rings_ = nullptr;
  bool reduces_ = true;
  bool threadless_ = false;
  bool reducer_asked_ = false;
  std::array<Block, pipeline_blocks> blocks_;
  std::int64_t submitted_ = 0;
  std::atomic<std::int64_t> released_ = 0;
  std::atomic<std::int64_t> finished_ = 0;
  std::atomic<double> reducing_seconds_ = 0;
  std::atomic<double> storing_seconds_ = 0;
  std::unique_ptr<Threads> threads_;
};

}  // namespace prodstream::detail
