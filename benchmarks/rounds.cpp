#include <fmt/format.h>

#include "benchmarks/suites.hpp"
#include "benchmarks/workload.hpp"
#include "common/mpi/calls.hpp"

namespace prodstream::detail::bench {

void time_rounds(Job& job) {
  MPI_Comm comm = job.workers();
  const int rank = mpi::rank_in(comm);
  const auto print = [&](const std::string& what, const std::vector<double>& seconds) {
    if (rank != 0) return;
    fmt::print("  {:<28} {:10.2f} {:10.2f} {:10.2f}\n", what, seconds[0] * 1e6, seconds[1] * 1e6,
               seconds[0] / seconds[1]);
  };
  if (rank == 0) {
    fmt::print(
        "\nrounds on {} workers, in microseconds\n  {:<28} prodstream       peer  ours/peer\n",
        mpi::size_of(comm), "");
  }
  for (const auto& shape : {std::pair{64, 50}, {64, 2000}, {1, 50}, {1000, 7}, {10'000, 50}}) {
    const std::int64_t states = shape.first;
    const std::int64_t width = shape.second;
    const Workload work("near-1", rank * width, width);
    std::vector<double> rows(states * width + 8);
    std::vector<double> logs(states);
    work.make(0, states, rows.data());
    const auto ours = [&] {
      std::ignore = job.allreduce(std::span(rows).first(states * width), states);
    };
    const auto peer = [&] {
      for (std::int64_t first = 0; first < states; first += work.batch()) {
        plain_log_sums(&rows[first * width], std::min(work.batch(), states - first), width,
                       &logs[first]);
      }
      MPI_Allreduce(MPI_IN_PLACE, logs.data(), static_cast<int>(states), MPI_DOUBLE, MPI_SUM, comm);
    };
    print(fmt::format("allreduce {} x {}", states, width),
          seconds_a_call(comm, states * width > 100'000 ? 50 : 500, {ours, peer}));
  }
  for (const std::int64_t length : {1000, 100'000, 10'000'000}) {
    const std::vector<double> x(length, 0.3);
    const std::vector<double> y(length, 0.7);
    const auto peer = [&] {
      double sum = plain_dot(x.data(), y.data(), length);
      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
    };
    print(fmt::format("dot of {}", length),
          seconds_a_call(comm, 1 + 5'000'000 / (length + 10'000),
                         {[&] { std::ignore = job.dot(x, y); }, peer}));
  }
}

}  // namespace prodstream::detail::bench
