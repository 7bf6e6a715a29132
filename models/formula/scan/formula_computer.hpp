#pragma once

#include "models/driver/computer.hpp"
#include "models/formula/devices.hpp"

namespace prodstream::detail::formula {

/// Gives a formula's devices the pieces of a scan.
class FormulaComputer final : public Computer {
 public:
  struct Options {
    std::string device;
    int threads = 0;  ///< 0 takes this worker's share of the node's cores.
    std::vector<std::string> compiler_folders;
    /// Called some ten times a second. What it throws ends the scan.
    std::function<void()> poll;
  };

  /// As FoldingModel::computer. It waits for a GPU that `device` asks for, or throws why it cannot.
  FormulaComputer(const Plan& plan, const Options& options, Link& link, ModelData& data,
                  StateSpace& space, protocol::Open& stream);

  bool load(std::int64_t shard) override;
  [[nodiscard]] std::int64_t batch_states() const override { return devices_.batch_states(); }
  void compute(Range range, const Ring& to) override;
  void collect() override { devices_.collect(); }
  [[nodiscard]] std::int64_t written_states(std::int64_t /*given*/) const override {
    return devices_.written_states();
  }
  [[nodiscard]] std::int64_t gpu_states() const override { return devices_.gpu_states(); }

 private:
  void wait_for_gpu(const std::string& device);
  void tell_of_integral(std::int64_t state);
  void load_rows(std::int64_t shard);

  Link& link_;
  ModelData& data_;
  StateSpace& space_;
  std::int64_t shards_;
  std::int64_t shard_ = -1;
  std::function<void()> poll_;
  double polled_at_ = 0;
  bool has_told_of_integral_ = false;
  int threads_;
  Devices devices_;
};

}  // namespace prodstream::detail::formula
