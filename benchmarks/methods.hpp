#pragma once

// The ways of getting each state's product. Each is collective over the workers.

#include <functional>
#include <optional>
#include <vector>

#include "benchmarks/workload.hpp"
#include "prodstream/prodstream.hpp"

namespace prodstream::detail::bench {

struct Task {
  Job& job;
  MPI_Comm comm;
  int rank;
  int ranks;
  std::int64_t states;
  Op op;
  const Workload& workload;
  std::int64_t outputs = 1;  ///< For prodstream: a stream's state is so many of the workload's.
};

/// One state's result, as a method got it. Valid on rank 0.
struct Answer {
  std::int64_t state = 0;
  Result value;
};

/// A method that is set up, and can be run and timed again and again.
using Run = std::function<std::optional<Answer>()>;

enum class Call { push, push_block };
Run through_prodstream(const Task& task, Fold fold, Call call, Gather gather = Gather::none);

Run reduce_each_state(const Task& task);
Run reduce_blocks(const Task& task, std::int64_t block);
Run sum_logs(const Task& task, std::int64_t block);
/// Sums of logarithms for all states, and then one MPI_Allreduce.
Run allreduce_logs(const Task& task);
Run expert_product(const Task& task, std::int64_t block);
Run make_only(const Task& task);
/// The other ranks send their share of the raw bytes to rank 0, and make nothing.
Run bare_sends(const Task& task, std::int64_t message_doubles);

// These need CUDA; without it, or without a GPU, they return an empty Run.

/// MPI_Gather to rank 0, a copy, and stock cub::DeviceSegmentedReduce, one after another.
Run gather_to_gpu(const Task& task, std::int64_t block);
/// Rows that lie in each worker's GPU already: folded there, or copied to the host to be folded.
Run from_device(const Task& task, bool fold_on_device);

/// A stream of the task's shape, under a name of its own.
Stream open_stream(const Task& task, Fold fold, Gather gather = Gather::none);
std::optional<Answer> close_stream(Stream& stream, const Task& task);

}  // namespace prodstream::detail::bench
