#include "models/formula/scan/formula_description.hpp"

#include <xxhash.h>

#include "models/driver/shared_table.hpp"
#include "models/formula/scan/formula_computer.hpp"

namespace prodstream::detail::formula {

std::vector<ModelOption> FormulaDescription::options() {
  std::vector<ModelOption> all = source_.options;
  if (std::ranges::count(all, "--threads", &ModelOption::name) == 0) {
    all.push_back({"--threads", "This worker's threads; 0 takes its share of the node's cores",
                   &threads_, false});
  }
  return all;
}

const char* FormulaDescription::objection(double value) const {
  return source_.objection != nullptr ? source_.objection(value) : nullptr;
}

FormulaDescription::Names FormulaDescription::parameters(const Names& columns) const {
  Recorded recorded = source_.record(columns);
  const std::string text = recorded.formula.print();
  digest_ = fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
  outputs_.clear();
  for (const Formula::Output& output : recorded.formula.outputs) {
    outputs_.push_back({recorded.outputs.at(outputs_.size()), output.factor ? 0 : 1, output.op});
  }
  plan_ = make_plan(std::move(recorded.formula));
  return recorded.parameters;
}

std::vector<Output> FormulaDescription::outputs(std::int64_t rows) const {
  std::vector<Output> all = outputs_;
  for (Output& output : all) output.width = output.width == 0 ? rows : 1;
  return all;
}

ScannedModel FormulaDescription::scanned() {
  const auto make_computer = [this](const ScanContext& scan) {
    constexpr std::int64_t most_threads = 4096;
    if (threads_ < 0 || threads_ > most_threads)
      fail("--threads is from 0 to {}, not {}", most_threads, threads_);
    require_same(scan.link, "a formula with the digest", digest_);
    return std::make_unique<FormulaComputer>(
        plan_,
        FormulaComputer::Options{static_cast<int>(threads_), source_.compiler_folders,
                                 source_.poll},
        scan);
  };
  return {*this, make_computer, true};
}

}  // namespace prodstream::detail::formula
