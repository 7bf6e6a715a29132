// careless-models MISTAKE ROWS STATES [OPTION...] scans mu from 0 to 9 with a model that has one
// mistake.

#include <mpi.h>

#include <cmath>
#include <numeric>
#include <prodstream/model.hpp>

namespace {

using namespace prodstream;
using Names = std::vector<std::string>;

class Careless : public Model {
 public:
  explicit Careless(std::string mistake) : mistake_(std::move(mistake)) {}

  [[nodiscard]] std::string name() const override { return "careless"; }
  [[nodiscard]] Op op() const override { return Op::log_product; }
  [[nodiscard]] Names parameters(const Names& /*columns*/) const override { return {"mu"}; }
  [[nodiscard]] bool takes_slices() const override { return true; }

  void fill(const Shard& shard, const Row& row) override {
    const double mu = row.parameters[0];
    if (mistake_ == "unwritten" && mu > 6) return;
    for (std::int64_t i = 0; i < shard.rows; ++i) {
      if (mistake_ == "unwritten" && mu > 3 && shard.first_row + i == 5) continue;
      row.factors[i] = -std::abs(shard.columns[0][i] - mu) + offset_;
    }
  }

  void fill_batch(const Shard& shard, const Batch& batch) override {
    int rank = 0;
    if (mistake_ == "rank") MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    offset_ = mistake_ == "first" ? batch.parameters[0] : rank;
    Model::fill_batch(shard, batch);
  }

 private:
  std::string mistake_;
  double offset_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Careless model(argv[1]);
  std::vector<double> x(std::stoi(argv[2]));
  std::iota(x.begin(), x.end(), 0);
  run_model(model,
            {.data = {{"x", x}},
             .grid = {{"mu", 0, 9, std::stoi(argv[3])}},
             .arguments = {argv + 4, argv + argc}},
            {.output = "scan.h5", .overwrite = true});
}
