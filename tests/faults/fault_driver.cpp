// A pushing program that can be slow, resumed on any number of ranks, or make one mistake.
// Its workers share --width columns of made-up factors; stream N starts at made-up state N *
// states.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <fstream>
#include <prodstream/prodstream.hpp>
#include <thread>

#include "tests/support/made_up.hpp"

namespace {

struct Settings {
  prodstream::StreamOptions stream{.states = 4000};
  std::int64_t width = 12;
  int streams = 1;
  int delay_us = 0;
  std::string mistake;
  int culprit = 1;
  std::int64_t at = 2000;
  bool from_zero = false;
  bool catches = false;
  std::string handler;
  prodstream::JobOptions job;
};

volatile std::sig_atomic_t signalled = 0;

void on_signal(int /*signal*/) {
  constexpr std::string_view line = "the program's own handler ran\n";
  signalled = write(STDOUT_FILENO, line.data(), line.size()) > 0 ? 1 : 0;
}

class Driver {
 public:
  Driver(prodstream::Job& job, const Settings& settings) : job_(job), settings_(settings) {
    int ranks = 0;
    MPI_Comm_rank(job.workers(), &rank_);
    MPI_Comm_size(job.workers(), &ranks);
    first_column_ = settings.width * rank_ / ranks;
    width_ = settings.width * (rank_ + 1) / ranks - first_column_;
  }

  void run() {
    if (makes("finish-at-once")) return job_.finish();
    for (int index = 0; index < settings_.streams; ++index) run_stream(index);
    if (!makes("no-finish")) job_.finish();
    if (makes("second-job")) const prodstream::Job second(MPI_COMM_WORLD);
    if (makes("world-barrier")) MPI_Barrier(MPI_COMM_WORLD);
  }

 private:
  [[nodiscard]] bool makes(std::string_view mistake) const {
    return settings_.mistake == mistake && (settings_.culprit < 0 || settings_.culprit == rank_);
  }

  [[nodiscard]] prodstream::StreamOptions options(int index) const {
    prodstream::StreamOptions options = settings_.stream;
    options.width = width_;
    if (index > 0 && !makes("same-name")) options.name += std::to_string(index);
    if (makes("other-states")) ++options.states;
    if (makes("other-op")) options.op = prodstream::Op::sum;
    if (makes("other-fold")) options.fold = prodstream::Fold::off;
    return options;
  }

  void run_stream(int index) {
    const std::int64_t states = settings_.stream.states;
    auto stream = job_.open(options(index));
    std::vector<double> row(width_);
    for (std::int64_t state = settings_.from_zero ? 0 : stream.first_state(); state < states;
         ++state) {
      if (state == settings_.at && !misbehave(stream, state, row)) break;
      if (signalled != 0 && settings_.handler == "quit") break;
      for (std::int64_t column = first_column_; double& factor : row) {
        factor = made_up_factor(index * states + state, column++);
      }
      if (settings_.delay_us > 0 && state % 16 == 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(16 * settings_.delay_us));
      }
      stream.push(state, row);
    }
    if (makes("finalize-while-open")) MPI_Finalize();
    if (makes("finish-while-open")) job_.finish();
    if (makes("no-close")) return;
    const std::vector<prodstream::Result> results = stream.close().results;
    if (results.empty()) return;
    std::ofstream("gathered", std::ios::binary)
        .write(reinterpret_cast<const char*>(results.data()),
               std::ssize(std::as_bytes(std::span(results))));
  }

  /// Returns whether the loop goes on.
  bool misbehave(prodstream::Stream& stream, std::int64_t state, std::span<const double> row) {
    if (makes("skip")) stream.push(state + 1, row);
    if (makes("repeat")) stream.push(state - 1, row);
    if (makes("short-row")) stream.push(state, row.subspan(1));
    if (makes("open-twice")) std::ignore = job_.open({.name = "second"});
    if (makes("throw")) throw std::runtime_error("the matrix is singular");
    if (makes("abort")) job_.abort("the input is not physical");
    if (makes("exit")) std::exit(3);
    if (makes("crash")) std::raise(SIGKILL);
    while (makes("await-gate") && access("gate", F_OK) != 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return !makes("close-early");
  }

  prodstream::Job& job_;
  const Settings& settings_;
  int rank_ = 0;
  std::int64_t first_column_ = 0;
  std::int64_t width_ = 0;
};

void work(const Settings& settings) {
  prodstream::Job job(MPI_COMM_WORLD, settings.job);
  Driver(job, settings).run();
  if (settings.catches) return;
  MPI_Finalize();  // With the Job still alive, as in a plain main().
  std::exit(EXIT_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CLI::App app;
  app.add_option("--name", settings.stream.name);
  app.add_option("--states", settings.stream.states);
  app.add_option("--width", settings.width, "Of all ranks together");
  app.add_option("--total-width", settings.stream.total_width);
  app.add_option("--key", settings.stream.key);
  app.add_option("--op", settings.stream.op, "Op's value");
  app.add_option("--fold", settings.stream.fold, "Fold's value");
  app.add_option("--gather", settings.stream.gather, "Gather's value; they go to ./gathered");
  app.add_option("--streams", settings.streams, "Named scan, scan1, ...");
  app.add_option("--delay-us", settings.delay_us, "Slept for each state");
  app.add_option("--mistake", settings.mistake);
  app.add_option("--culprit", settings.culprit, "The worker that makes it; -1 for all");
  app.add_option("--at", settings.at, "The state at which it does");
  app.add_flag("--from-zero", settings.from_zero, "Push the states that are stored, too");
  app.add_flag("--catch", settings.catches, "Catch exceptions, and call MPI_Finalize regardless");
  app.add_option("--handler", settings.handler, "Handle SIGUSR1, and then: stay or quit");
  app.allow_extras();  // They are for a hosted aggregator.
  CLI11_PARSE(app, argc, argv);
  settings.job.arguments = app.remaining();

  if (!settings.handler.empty()) std::signal(SIGUSR1, on_signal);
  MPI_Init(&argc, &argv);
  if (!settings.catches) work(settings);
  try {
    if (settings.mistake != "no-job") work(settings);
  } catch (const std::exception& error) {
    std::printf("the program caught: %s\n", error.what());
    std::fflush(stdout);
  }
  MPI_Finalize();
}
