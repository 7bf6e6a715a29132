#include "benchmarks/methods.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "common/number/rounding.hpp"

namespace prodstream::detail::bench {
namespace {

/// Calls use(first_state, states, rows) for each batch of these states.
template <class Use>
void each_batch(const Workload& work, std::int64_t first, std::int64_t states, Use use) {
  for (std::int64_t done = 0; done < states; done += work.batch()) {
    const std::int64_t count = std::min(work.batch(), states - done);
    work.make(first + done, count, work.rows());
    use(first + done, count, work.rows());
  }
}

/// One block is computed while the last one's MPI_Ireduce is in flight.
template <class Value, class Fold, class ToResult>
Run double_buffered(const Task& task, std::int64_t block, MPI_Datatype type, MPI_Op op, Fold fold,
                    ToResult to_result) {
  auto results = std::make_shared<std::vector<Value>>(task.rank == 0 ? task.states : 1);
  return [=, &task] {
    std::array<std::vector<Value>, 2> buffers{std::vector<Value>(block), std::vector<Value>(block)};
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (std::int64_t first = 0, turn = 0; first < task.states; first += block, turn = 1 - turn) {
      const std::int64_t states = std::min(block, task.states - first);
      MPI_Wait(&requests[turn], MPI_STATUS_IGNORE);
      std::int64_t since_test = 0;
      each_batch(task.workload, first, states,
                 [&](std::int64_t state, std::int64_t count, const double* rows) {
                   fold(rows, count, task.workload.width(), &buffers[turn][state - first]);
                   // The reduction's tree moves on only inside MPI calls.
                   if (int done = 0; ++since_test % 64 == 0)
                     MPI_Test(&requests[1 - turn], &done, MPI_STATUS_IGNORE);
                 });
      MPI_Ireduce(buffers[turn].data(), results->data() + (task.rank == 0 ? first : 0),
                  static_cast<int>(states), type, op, 0, task.comm, &requests[turn]);
    }
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    return Answer{task.states - 1, to_result(results->back())};
  };
}

}  // namespace

Stream open_stream(const Task& task, Fold fold, Gather gather) {
  static int streams = 0;
  StreamOptions options{.name = "run" + std::to_string(streams++),
                        .states = task.states / task.outputs,
                        .width = task.workload.width() * task.outputs,
                        .op = task.op,
                        .fold = fold,
                        .gather = gather};
  for (std::int64_t output = 0; output < task.outputs && task.outputs > 1; ++output) {
    options.outputs.push_back({"part" + std::to_string(output), task.workload.width()});
  }
  return task.job.open(options);
}

std::optional<Answer> close_stream(Stream& stream, const Task& task) {
  const Summary summary = stream.close().summary;
  if (task.op != Op::product) return std::nullopt;
  return Answer{summary.best_state * task.outputs, summary.best};
}

Run through_prodstream(const Task& task, Fold fold, Call call, Gather gather) {
  return [=, &task] {
    const Workload& work = task.workload;
    const auto width = static_cast<std::size_t>(work.width());
    Stream stream = open_stream(task, fold, gather);
    if (task.outputs > 1) {
      constexpr std::int64_t batch = 8;
      const auto rows = hwy::AllocateAligned<double>(batch * task.outputs * width + 8);
      for (std::int64_t first = 0; first < task.states / task.outputs; first += batch) {
        const std::int64_t count =
            std::min(batch, task.states / task.outputs - first) * task.outputs;
        work.make(first * task.outputs, count, rows.get());
        stream.push_block(first, {rows.get(), count * width});
      }
    } else if (call == Call::push) {
      for (std::int64_t state = 0; state < task.states; ++state) {
        work.make(state, 1, work.rows());
        stream.push(state, {work.rows(), width});
      }
    } else {
      each_batch(work, 0, task.states,
                 [&](std::int64_t first, std::int64_t count, const double* rows) {
                   stream.push_block(first, {rows, count * width});
                 });
    }
    return close_stream(stream, task);
  };
}

Run reduce_each_state(const Task& task) {
  auto results = std::make_shared<std::vector<double>>(task.rank == 0 ? task.states : 1);
  return [=, &task] {
    for (std::int64_t state = 0; state < task.states; ++state) {
      double mine = 0;
      task.workload.make(state, 1, task.workload.rows());
      plain_products(task.workload.rows(), 1, task.workload.width(), &mine);
      MPI_Reduce(&mine, results->data() + (task.rank == 0 ? state : 0), 1, MPI_DOUBLE, MPI_PROD, 0,
                 task.comm);
    }
    return Answer{task.states - 1, Result::from_double(results->back())};
  };
}

Run reduce_blocks(const Task& task, std::int64_t block) {
  return double_buffered<double>(task, block, MPI_DOUBLE, MPI_PROD, plain_products,
                                 Result::from_double);
}

Run sum_logs(const Task& task, std::int64_t block) {
  return double_buffered<double>(task, block, MPI_DOUBLE, MPI_SUM, plain_log_sums,
                                 Result::from_log);
}

Run allreduce_logs(const Task& task) {
  auto logs = std::make_shared<std::vector<double>>(task.states);
  return [=, &task] {
    each_batch(task.workload, 0, task.states,
               [&](std::int64_t first, std::int64_t count, const double* rows) {
                 plain_log_sums(rows, count, task.workload.width(), logs->data() + first);
               });
    MPI_Allreduce(MPI_IN_PLACE, logs->data(), static_cast<int>(task.states), MPI_DOUBLE, MPI_SUM,
                  task.comm);
    return Answer{task.states - 1, Result::from_log(logs->back())};
  };
}

Run expert_product(const Task& task, std::int64_t block) {
  static const auto [type, op] = [] {
    std::pair<MPI_Datatype, MPI_Op> made;
    MPI_Type_contiguous(2, MPI_DOUBLE, &made.first);
    MPI_Type_commit(&made.first);
    const auto multiply = [](void* from, void* into, int* count, MPI_Datatype*) {
      multiply_scaled(static_cast<Scaled*>(from), *count, static_cast<Scaled*>(into));
    };
    MPI_Op_create(multiply, 1, &made.second);
    return made;
  }();
  return double_buffered<Scaled>(task, block, type, op, scaled_products, [](const Scaled& value) {
    return scaled_result(value.mantissa, value.exponent);
  });
}

Run make_only(const Task& task) {
  return [&task] {
    each_batch(task.workload, 0, task.states, [](std::int64_t, std::int64_t, const double*) {});
    return std::nullopt;
  };
}

Run bare_sends(const Task& task, std::int64_t message_doubles) {
  if (task.ranks < 2) return {};
  const int senders = task.ranks - 1;
  const std::int64_t doubles = task.states * task.workload.width() * task.ranks / senders;
  const std::int64_t rounds = std::max<std::int64_t>(doubles / message_doubles, 1);
  const auto count = static_cast<int>(doubles / rounds);
  const int peers = task.rank == 0 ? senders : 1;
  auto buffers = std::make_shared<std::vector<double>>(std::size_t{2} * peers * count, 1.0);
  return [=, &task] {
    std::vector<MPI_Request> requests(std::size_t{2} * peers, MPI_REQUEST_NULL);
    for (std::int64_t round = 0; round < rounds; ++round) {
      const std::int64_t half = round % 2 * peers;
      MPI_Waitall(peers, &requests[half], MPI_STATUSES_IGNORE);
      for (int peer = 0; peer < peers; ++peer) {
        double* buffer = buffers->data() + (half + peer) * count;
        if (task.rank == 0) {
          MPI_Irecv(buffer, count, MPI_DOUBLE, peer + 1, 0, task.comm, &requests[half + peer]);
        } else {
          MPI_Isend(buffer, count, MPI_DOUBLE, 0, 0, task.comm, &requests[half]);
        }
      }
    }
    MPI_Waitall(2 * peers, requests.data(), MPI_STATUSES_IGNORE);
    return std::nullopt;
  };
}

}  // namespace prodstream::detail::bench
