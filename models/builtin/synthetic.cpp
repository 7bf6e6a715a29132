#include <algorithm>
#include <bit>

#include "common/clock.hpp"
#include "models/builtin/models.hpp"

namespace prodstream::detail::builtin {
namespace {

/// Writes made-up factors in [0.5, 1).
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void make_factors(std::uint64_t first_row, const Batch& batch) {
  constexpr std::uint64_t state_step = 0xd1b54a32d192ed03;
  constexpr std::uint64_t row_step = 0x9e3779b97f4a7c15;
  for (std::int64_t index = 0; index < batch.states; ++index) {
    std::uint64_t hash = first_row * row_step + (batch.first_state + index + 1) * state_step;
    for (double& factor : batch[index].factors) {
      factor = std::bit_cast<double>(hash >> 12 | std::bit_cast<std::uint64_t>(0.5));
      hash += row_step;
    }
  }
}

using Names = std::vector<std::string>;

class Synthetic : public Model {
 public:
  [[nodiscard]] std::string name() const override { return "synthetic"; }
  [[nodiscard]] Columns columns() const override { return Columns::none; }
  [[nodiscard]] Names parameters(const Names& /*columns*/) const override { return {}; }
  [[nodiscard]] bool writes_every_factor() const override { return true; }
  [[nodiscard]] std::int64_t width() const override { return width_; }
  [[nodiscard]] std::int64_t states() const override { return count_; }

  // The stream's state count and total width already tell runs with other results apart.
  [[nodiscard]] std::vector<ModelOption> options() override {
    return {{"--count", "The number of states", &count_, false},
            {"--width", "The factors of one shard", &width_, false},
            {"--delay-us", "Microseconds slept for each state and shard", &delay_us_, false}};
  }

  void fill_batch(const Shard& shard, const Batch& batch) override {
    make_factors(shard.first_row, batch);
    if (delay_us_ <= 0) return;
    // Sleeps run long, so the next one is shortened by as much.
    const double start = now();
    owed_seconds_ += static_cast<double>(batch.states) * delay_us_ * 1e-6;
    sleep_for(owed_seconds_);
    owed_seconds_ = std::max(owed_seconds_ - (now() - start), -1e-3);
  }

 private:
  std::int64_t count_ = 1'000'000;
  std::int64_t width_ = 50;
  double delay_us_ = 0;
  double owed_seconds_ = 0;
};

}  // namespace

int run_synthetic(int argc, const char* const* argv) { return run_model<Synthetic>(argc, argv); }

}  // namespace prodstream::detail::builtin
