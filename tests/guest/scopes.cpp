// guest-scopes HOW: failures that leave the scopes of C++ objects.

#include <array>
#include <cstdio>
#include <prodstream/model.hpp>
#include <prodstream/prodstream.hpp>

namespace {

using namespace prodstream;

struct Line : Model {
  double fails_at = -1;

  [[nodiscard]] std::string name() const override { return "line"; }
  [[nodiscard]] std::vector<std::string> parameters(
      const std::vector<std::string>&) const override {
    return {"a"};
  }
  void fill(const Shard& shard, const Row& row) override {
    if (row.parameters[0] == fails_at) throw std::runtime_error("no convergence");
    row.factors[0] = shard.columns[0][0] * row.parameters[0];
  }
};

template <class Action>
void print_failure(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    std::printf("caught: %s\n", error.what());
  }
}

void scan_in_pairs(int rank) {
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
  const std::array x{rank < 2 ? 1.0 : 2.0};
  const ModelInputs inputs{.data = {{"x", x}}, .grid = {{"a", 1, 9, 9}}};
  const JobOptions options{.output = "pair" + std::to_string(rank / 2) + ".h5", .resume = true};
  Line model;
  model.fails_at = 7;
  print_failure([&] { run_model(pair, model, inputs, options); });
  model.fails_at = -1;
  run_model(pair, model, inputs, options);
  MPI_Comm_free(&pair);
}

void leave_serve() {
  Job job(MPI_COMM_WORLD);
  if (Server loglike = job.serve(1, [](const Points&, std::span<double> rows) { rows[0] = 2; })) {
    loglike(std::array{1.0});
    throw std::runtime_error("the optimiser gave up");
  }
}

void drop_stream() {
  Job job(MPI_COMM_WORLD, {.output = "scan.h5"});
  job.open({.states = 2, .width = 1}).push(0, std::array{2.0});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string_view how = argv[1];
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (how == "pairs") scan_in_pairs(rank);
  if (how == "serve") print_failure(leave_serve);
  if (how == "dropped-stream") drop_stream();
  MPI_Finalize();
}
