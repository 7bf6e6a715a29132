#pragma once

// What the first worker needs of libprodstream_aggregator, which it loads to host the aggregator.

#include "common/aggregator_options.hpp"
#include "common/mpi/worker_channels.hpp"

namespace prodstream::detail {

/// What an aggregator is given by the process that it runs in. All of it outlives the aggregator.
struct AggregatorPlace {
  const Roster& roster;
  WorkerChannels& channels;
  int (*stop_signal)();  ///< As StopSignal::received(), of which each library has its own.
};

/// An aggregator on threads of its own, which leave the messages to pump(). If the job has to be
/// aborted, they store what is finished and end the process.
class HostedAggregator {
 public:
  virtual ~HostedAggregator() = default;

  /// Does its MPI calls. Returns whether there was work.
  virtual bool pump() = 0;
  /// All states below this have come from the sources that send frames.
  [[nodiscard]] virtual std::int64_t delivered() const = 0;
  /// Whether the replies so far have left, and need no more pumping.
  [[nodiscard]] virtual bool answered() = 0;
};

/// The library's entry. The caller owns the aggregator.
using HostEntry = HostedAggregator*(const AggregatorPlace& place, const AggregatorOptions& options);
constexpr const char* host_entry_name = "prodstream_host_aggregator";

}  // namespace prodstream::detail
