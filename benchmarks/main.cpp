// prodstream-bench: prodstream beside what users would write instead. See docs/performance.md.

#include <fmt/format.h>
#include <hwy/targets.h>

#include <CLI/CLI.hpp>

#include "benchmarks/suites.hpp"
#include "common/mpi/calls.hpp"

int main(int argc, char** argv) {
  using namespace prodstream;
  using namespace prodstream::detail;
  std::vector<std::string> cases;
  int repeats = 3;
  bool avx2 = false;
  JobOptions options;
  CLI::App app("Times prodstream and its peers.");
  app.add_option("-o,--output", options.output, "The results file, if no aggregator is launched");
  app.add_option(
      "cases", cases,
      "fold, rounds, or "
      "STATES,WIDTH[,factors=near-1|small|tiny|zeros][,op=OP][,cost=N][,delay-us=N][,outputs=N]"
      "[,methods=A+B+...] with the methods push_block, push, gather_all, raw, device, copied, "
      "reduce, "
      "ireduce, logs, all_logs, expert, gather, make and sends");
  app.add_option("--repeats", repeats, "The median of this many runs counts")
      ->check(CLI::PositiveNumber);
  app.add_flag("--avx2", avx2, "Do without AVX-512");
  CLI11_PARSE(app, argc, argv);
  if (cases.empty()) {
    cases = {"2e5,1667", "1e6,50", "2e5,50,methods=raw+gather+sends", "fold", "rounds"};
  }
  if (avx2) hwy::DisableTargets(HWY_AVX3);

  const double start = now();
  MPI_Init(&argc, &argv);
  const double initialised = now();
  Job job(MPI_COMM_WORLD, options);
  const AggregatorInfo aggregator = job.aggregator();
  const bool prints = mpi::rank_in(job.workers()) == 0;
  if (prints && aggregator.rank >= 0) {
    fmt::print("start-up: MPI_Init {:.3f} s, then {:.3f} s until the aggregator had its {}\n",
               initialised - start, now() - initialised,
               aggregator.gpu.empty() ? "CPU" : aggregator.gpu);
  }
  for (const std::string& description : cases) {
    if (description == "fold") {
      bench::time_fold(job);
    } else if (description == "rounds") {
      bench::time_rounds(job);
    } else {
      bench::time_streams(job, description, repeats);
    }
  }
  const double finishing = now();
  job.finish();
  if (prints) fmt::print("\nfinish: {:.3f} s to write the results file\n", now() - finishing);
  MPI_Finalize();
}
