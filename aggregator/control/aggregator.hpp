#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "aggregator/control/call_barrier.hpp"
#include "aggregator/control/event_loop.hpp"
#include "aggregator/control/stream_run.hpp"
#include "common/hosting.hpp"
#include "common/mpi/failure_handshake.hpp"

namespace prodstream::detail {

struct JobEnd {
  bool failed = false;
  protocol::Finished last_reply;
};

/// The job, as the aggregator sees it: streams open and close until the workers finish, one fails,
/// or a signal comes. Whatever the ending, the finished states are stored and the cause is logged.
///
/// aggregator.cpp takes the requests, calls.cpp answers those that all workers make, output.cpp
/// holds the results file, and wind_down.cpp ends a job early. It does not lock itself.
class Aggregator {
 public:
  /// A launched one starts once the first worker has sent the program's options. `lock` is held by
  /// whoever calls it, and the metrics server takes it too.
  Aggregator(AggregatorOptions options, const AggregatorPlace& place, EventLoop& loop,
             std::mutex& lock);

  /// One step of everything. Unless `pumping`, it makes no MPI call.
  EventLoop::Turn turn(bool pumping);

  [[nodiscard]] const std::optional<JobEnd>& end() const { return end_; }
  [[nodiscard]] bool streaming() const { return streaming_; }
  [[nodiscard]] bool answered() const { return channels_.idle(); }
  [[nodiscard]] std::int64_t delivered_by_frames() const;

 private:
  // aggregator.cpp
  void start(const AggregatorOptions& from_program);
  bool step(bool pumping);
  bool pump();
  void receive(int worker, const protocol::Request& request, const Bytes& message);
  void lose(int worker);
  [[nodiscard]] double least_pause(bool pumping) const;

  // calls.cpp
  bool advance();
  void open_stream();
  void close_stream(std::int64_t states, std::span<const protocol::Close> closes);
  void finish();
  void watch_calls();

  // output.cpp
  void open_store(bool resume, bool overwrite, const std::string& replaced = "");
  void close_store();
  void place_stream(StreamPlan& plan, const protocol::ScanOptions& scan);
  void place_scan(StreamInfo& info, const protocol::ScanOptions& scan);
  void store_scan(protocol::Closed& closed);

  // wind_down.cpp
  void fail_job(const std::string& cause, protocol::Others others);
  void fail_job(const std::string& cause);
  void hear_failure(int worker, const protocol::Failure& failure);
  void stop_on_signal();
  void begin_wind_down(int status, const std::string& cause, protocol::Others others);
  void wind_down();
  bool store_finished_states();
  void conclude(const JobEnd& end);

  AggregatorOptions options_;
  const Roster& roster_;
  EventLoop& loop_;
  std::mutex& lock_;
  WorkerChannels& channels_;
  int (*stop_signal_)();
  std::optional<Store> store_;
  double release_at_ = HUGE_VAL;  ///< When to close it, if no further scan has come.
  std::shared_ptr<Memory> window_memory_;
  Memory results_memory_;
  std::unique_ptr<StreamRun> stream_;  ///< The open one, or else the last.
  Pipeline pipeline_;                  ///< Its threads end before what they use goes.
  bool always_quiet_ = !roster_.hosted() && options_.quiet;  ///< By its own command line.
  bool started_ = false;
  bool streaming_ = false;
  std::set<std::string> stream_names_;
  std::int64_t streams_opened_ = 0;
  double announced_at_ = 0;
  std::int64_t unannounced_ = 0;

  CallBarrier calls_;
  StallWatch call_watch_;
  double next_look_ = 0;
  double alert_until_ = 0;
  std::vector<bool> left_;  ///< For each worker of a model, whether it has seen the stream close.
  std::vector<int> awaiting_description_;

  struct WindDown {
    FailureHandshake handshake;
    int status;
    double deadline;                  ///< For the finished states to come in.
    std::int64_t wanted = INT64_MAX;  ///< With the states below this stored, it need not wait.
    bool stored = false;
  };
  std::optional<WindDown> wind_down_;
  std::optional<JobEnd> end_;
};

}  // namespace prodstream::detail
