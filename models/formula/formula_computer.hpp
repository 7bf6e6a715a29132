#pragma once

#include "models/driver/computer.hpp"
#include "models/formula/devices.hpp"

namespace prodstream::detail::formula {

/// Gives a formula's devices the pieces of a scan.
class FormulaComputer final : public Computer {
 public:
  /// As FoldingModel::computer. It waits for a GPU that `device` asks for, or throws why it cannot.
  FormulaComputer(const Code& code, Link& link, ModelData& data, StateSpace& space,
                  protocol::Open& stream, const std::string& device);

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
  void load_rows(std::int64_t shard);

  const Code& code_;
  ModelData& data_;
  StateSpace& space_;
  std::int64_t shards_;
  std::int64_t shard_ = -1;
  Devices devices_;
};

}  // namespace prodstream::detail::formula
