// usage: rounds-mistakes MISTAKE ROUNDS_BEFORE
// After so many right rounds the last worker makes the mistake, while the others go on.

#include <chrono>
#include <ctime>
#include <iostream>
#include <prodstream/prodstream.hpp>
#include <thread>

namespace {

using namespace prodstream;
using Doubles = std::vector<double>;

void make_round(Job& job, const std::string& mistake, std::int64_t states = 3) {
  if (mistake == "states") states = states == 3 ? 3000 : states + 1;
  if (mistake == "no-states") states = 0;
  RoundOptions options{.outputs = {{"a", 1}, {mistake == "names" ? "c" : "b", 1}}};
  if (mistake == "op") options.op = Op::sum;
  if (mistake == "later-op") options.outputs[1].op = Op::sum;
  if (mistake == "outputs") options.outputs.clear();
  if (mistake == "widths") options.outputs[1].width = 2;
  if (mistake == "weights") options.weights = {1, 0.5};
  if (mistake == "total") options.total_width = 5;
  std::ignore = job.allreduce(Doubles(2 * states, 1), states, options);
}

void serve(Job& job, const std::string& mistake, bool last) {
  const auto terms = [&](const Points&, std::span<double>) {
    if (last && mistake == "serve-throws") throw std::runtime_error("no such point");
    if (last && mistake == "serve-slowly") std::this_thread::sleep_for(std::chrono::seconds(1));
  };
  RoundOptions options;
  if (mistake == "serve-total") options.total_width = 100;
  if (Server loglike = job.serve(1, terms, options)) {
    if (mistake == "serve-slowly") std::this_thread::sleep_for(std::chrono::seconds(1));
    if (mistake == "serve-leaves") throw std::runtime_error("no convergence");
    loglike(Doubles{1});
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string mistake = argv[1];
  Job job(MPI_COMM_WORLD);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(job.workers(), &rank);
  MPI_Comm_size(job.workers(), &ranks);
  for (int left = std::stoi(argv[2]); left > 0; --left) make_round(job, "");

  const bool last = rank == ranks - 1;
  const std::clock_t start = std::clock();
  if (mistake.starts_with("serve-") || (last && mistake == "serve")) {
    serve(job, mistake, last);
  } else if (last && mistake == "dot") {
    std::ignore = job.dot({}, {});
  } else if (mistake == "threads") {
    if (!last) std::this_thread::sleep_for(std::chrono::hours(1));
    const std::jthread other([&] { make_round(job, ""); });
    make_round(job, "");
  } else if (last && mistake == "open") {
    std::ignore = job.open({});
  } else if (mistake == "close" || mistake == "sync") {
    Stream stream = job.open({.states = open_ended, .gather = Gather::root});
    if (last && mistake == "sync") stream.sync();
    if (!last) make_round(job, "");
    stream.close();
  } else if (last && mistake == "finish") {
    job.finish();
  } else if (last && mistake == "finalize") {
    return MPI_Finalize();
  } else if (mistake == "large-totals") {
    make_round(job, "total", 3000);
  } else if (mistake.starts_with("large-")) {
    make_round(job, last ? mistake.substr(6) : "", 3000);
  } else {
    make_round(job, last ? mistake : "");
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << "returned after CPU seconds: " + std::to_string(seconds) + "\n" << std::flush;
  job.finish();
  MPI_Finalize();
}
