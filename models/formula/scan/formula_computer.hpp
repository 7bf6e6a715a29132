#pragma once

#include "models/driver/computer.hpp"
#include "models/formula/devices.hpp"
#include "prodstream/model.hpp"

namespace prodstream::detail::formula {

/// Gives a formula's devices the pieces of a scan.
class FormulaComputer final : public Computer {
 public:
  struct Options {
    int threads = 0;  ///< 0 takes this worker's share of the node's cores.
    std::vector<std::string> compiler_folders;
    /// Called some ten times a second. What it throws ends the scan.
    std::function<void()> poll;
  };

  /// Collective over the workers. It waits for a GPU that --device asks for, or throws why it
  /// cannot.
  FormulaComputer(const Plan& plan, const Options& options, const ScanContext& scan);

  void begin(const protocol::Opened& opened, Hooks hooks) override;
  bool load(std::int64_t shard) override;
  std::int64_t compute(Range rest, const Ring& to, double& time) override;
  void collect() override { devices_.collect(); }
  [[nodiscard]] std::int64_t written_states(std::int64_t /*given*/) const override {
    return devices_.written_states();
  }
  [[nodiscard]] std::int64_t gpu_states() const override { return devices_.gpu_states(); }
  void check_best(const Summary& summary) override;

 private:
  void start_devices(const Options& options, const std::string& device, protocol::Open& stream);
  void tell_of_integral(std::int64_t state);
  void load_rows(std::int64_t shard);
  [[nodiscard]] bool checks_best() const;

  const Plan& plan_;
  Link& link_;
  ModelData& data_;
  StateSpace& space_;
  const protocol::Open& stream_;
  Hooks hooks_;
  std::int64_t shard_ = -1;
  Shard rows_;  ///< Keeps the columns alive that the devices read.
  std::function<void()> poll_;
  double polled_at_ = 0;
  bool has_told_of_integral_ = false;
  int threads_;
  Devices devices_;
};

}  // namespace prodstream::detail::formula
