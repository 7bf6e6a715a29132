#pragma once

#include <memory>
#include <optional>

#include "common/hosting.hpp"
#include "common/mpi/failure_handshake.hpp"

namespace prodstream::detail {

/// The first worker's part in a job without a launched aggregator. It hosts one from the first
/// stream on. Until then it answers what a job of rounds alone may ask: to finish, or to fail.
class Host {
 public:
  /// Both outlive it.
  Host(const Roster& roster, const AggregatorOptions& options);

  /// Loads libprodstream_aggregator, which other workers and jobs of rounds therefore do not need.
  /// Throws an Error if it is not there.
  void start_aggregator();
  [[nodiscard]] bool has_aggregator() const { return aggregator_ != nullptr; }

  /// As those of a HostedAggregator.
  bool pump();
  [[nodiscard]] std::int64_t delivered() const { return aggregator_->delivered(); }
  [[nodiscard]] bool answered() { return aggregator_ ? aggregator_->answered() : channels_.idle(); }

 private:
  void receive(int worker, const protocol::Request& request, const Bytes& message);
  FailureHandshake& fail_job(const std::string& cause, protocol::Others others);
  void conclude(int abort_status);

  const Roster& roster_;
  const AggregatorOptions& options_;
  WorkerChannels channels_;
  std::unique_ptr<HostedAggregator> aggregator_;

  std::vector<int> finishing_ranks_;
  std::optional<int> opening_rank_;
  std::optional<FailureHandshake> failure_;
  bool concluded_ = false;
};

}  // namespace prodstream::detail
