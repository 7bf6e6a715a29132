// leaving-driver HOW: a C++ program that leaves its job in a way that only C++ allows.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <prodstream/prodstream.hpp>
#include <thread>

namespace {

constexpr std::array row{2.0, 3.0};

/// One thread after another, or two at once.
void push_from_threads(prodstream::Job& job, bool together) {
  auto stream = job.open({.states = 2'000'000, .width = 2});
  const auto push_half = [&](std::int64_t first) {
    for (std::int64_t state = first; state < first + 1'000'000; ++state) stream.push(state, row);
  };
  if (together) {
    const std::jthread other([&] {
      while (true) job.log("is here");
    });
    push_half(0);
  } else {
    push_half(0);
  }
  std::jthread(push_half, 1'000'000).join();
  std::printf("best %g\n", stream.close().summary.best.to_double());
}

void scribble_on_lent_rows(prodstream::Job& job, prodstream::Fold fold) {
  auto stream = job.open({.name = fold == prodstream::Fold::off ? "raw" : "folded",
                          .states = 1000,
                          .width = 4,
                          .fold = fold});
  std::span<double> last;
  for (std::int64_t state = 0; state < 1000; ++state) {
    const std::span<double> lent = stream.row(state);
    if (!std::ranges::all_of(lent, [](double factor) { return std::isnan(factor); }))
      job.abort("a lent row did not start as NaN");
    std::ranges::fill(lent, 2);
    std::ranges::fill(last, 0);
    stream.push(state, last = lent);
    std::ranges::fill(lent, 0);
  }
  std::printf("total %g\n", stream.close().summary.total.to_double());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string_view how = argv[1];
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threads);
  {
    prodstream::Job job(MPI_COMM_WORLD);
    int rank = 0;
    MPI_Comm_rank(job.workers(), &rank);
    if (how.starts_with("threads")) push_from_threads(job, how == "threads-together");
    if (how == "lent-rows") {
      scribble_on_lent_rows(job, prodstream::Fold::off);
      scribble_on_lent_rows(job, prodstream::Fold::on);
    }
    if (how == "return-before" || how == "return-within" || how == "late") {
      if (how == "return-before" && rank == 0) return 1;
      if (how == "return-before") MPI_Barrier(job.workers());
      auto stream = job.open({.states = 1, .width = 2});
      if (how == "late" && rank == 1) std::this_thread::sleep_for(std::chrono::seconds(7));
      stream.push(0, row);
      if (how == "return-within" && rank == 0) return 1;
      if (how == "return-within") MPI_Barrier(job.workers());
    }
  }
  MPI_Finalize();
}
