#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "models/formula/graph/plan.hpp"

using Table = std::vector<std::vector<double>>;

/// A test that runs once as NAME/cpu, on every SIMD target, and once as NAME/gpu.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// Each state's result, output by output. All targets and thread counts, or the GPU and the CPU,
  /// must agree to the bit. The rows are folded in so many shards, which are then merged.
  std::vector<prodstream::Result> evaluate(const prodstream::detail::formula::Plan& plan,
                                           const Table& columns, const Table& states,
                                           std::int64_t shards = 1);

  /// The states that the last call found an unconverged integral for.
  std::vector<std::int64_t> unconverged;
};

#define INSTANTIATE_ON_EACH_DEVICE(Suite)                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "gpu"), \
                           [](const auto& test) { return test.param; })
