#pragma once

#include "models/driver/run_model.hpp"
#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::formula {

/// A formula as the scan's driver sees it. It is recorded once the data's columns are known.
class FormulaDescription final : public ModelDescription {
 public:
  using Names = std::vector<std::string>;

  struct Recorded {
    Formula formula;
    Names parameters;
    Names outputs;  ///< A lone output's name may be empty.
  };

  struct Source {
    std::string name;
    Columns reads = Columns::one;
    Names column_names = {};
    std::vector<ModelOption> options = {};
    const char* (*objection)(double value) = nullptr;
    Names compiler_folders = {};         ///< As in GpuProgram.
    std::function<void()> poll = [] {};  ///< As in FormulaComputer::Options.
    std::function<Recorded(const Names& columns)> record = {};
  };

  explicit FormulaDescription(Source source) : source_(std::move(source)) {}

  /// For the driver. It refers to this object.
  ScannedModel scanned();

  [[nodiscard]] std::string name() const override { return source_.name; }
  [[nodiscard]] Columns columns() const override { return source_.reads; }
  [[nodiscard]] Names column_names() const override { return source_.column_names; }
  [[nodiscard]] bool splittable() const override { return true; }
  [[nodiscard]] std::vector<ModelOption> options() override;
  [[nodiscard]] const char* objection(double value) const override;

  /// It records the formula, which the members below it need.
  [[nodiscard]] Names parameters(const Names& columns) const override;
  [[nodiscard]] Op op() const override { return plan_.outputs.at(0).op; }
  [[nodiscard]] std::vector<Output> outputs(std::int64_t rows) const override;
  [[nodiscard]] int derived_columns() const override {
    return static_cast<int>(plan_.row.outputs.size());
  }

 private:
  Source source_;
  std::int64_t threads_ = 0;
  mutable Plan plan_;
  mutable std::vector<Output> outputs_;  ///< With a width of 0 if each row has a factor.
  mutable std::string digest_;
};

}  // namespace prodstream::detail::formula
