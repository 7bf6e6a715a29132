#include "tests/formulas/each_device.hpp"

#include <fmt/ranges.h>

#include <cstring>

#include "common/node.hpp"
#include "models/formula/gpu/source.hpp"
#include "models/formula/gpu_fold.hpp"
#include "tests/kernels/every_target.hpp"

using namespace prodstream;
using namespace prodstream::detail;
using namespace prodstream::detail::formula;

namespace {

using Fold = std::function<void(const Rows& rows, const Destinations& out)>;

std::vector<Result> fold_shards(const Plan& plan, CpuFold& cpu, const Table& columns,
                                std::int64_t states, std::int64_t shards, const Fold& fold) {
  const std::int64_t rows = std::ssize(columns[0]);
  const PartialsRoom total(plan, states);
  const PartialsRoom more(plan, states);
  // The GPU keeps rows by their numbers, so each call's data gets new ones.
  static std::int64_t numbered = 0;
  for (std::int64_t index = 0; index < shards; ++index) {
    const std::int64_t first = rows * index / shards;
    DataRows data{numbered++, rows * (index + 1) / shards - first, index == 0};
    for (const auto& column : columns) data.values.push_back(column.data() + first);
    fold(cpu.prepare(data), (index == 0 ? total : more).destinations());
    if (index > 0) merge_into(total.destinations(), more.destinations(), states);
  }
  return results_of(total.destinations(), states);
}

void expect_same(const std::vector<Result>& got, const std::vector<Result>& wanted,
                 const Table& states) {
  for (std::size_t index = 0; index < got.size(); ++index) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what is compared.
    if (std::memcmp(&got[index], &wanted[index], sizeof(Result)) == 0) continue;
    FAIL() << fmt::format("output {} of state {} ({:a}): {:a} * 2^{}, not {:a} * 2^{}",
                          index / states.size(), index % states.size(),
                          fmt::join(states[index % states.size()], ", "), got[index].mantissa,
                          got[index].exponent, wanted[index].mantissa, wanted[index].exponent);
  }
}

std::unique_ptr<Gpu> open_gpu([[maybe_unused]] const GpuProgram& program) {
#ifdef PRODSTREAM_HAS_CUDA
  return std::unique_ptr<Gpu>(prodstream_open_gpu(program, 0, {}));
#else
  return nullptr;
#endif
}

}  // namespace

void OnEachDevice::SetUp() {
  if (GetParam() == "cpu") return;
#ifndef PRODSTREAM_HAS_CUDA
  GTEST_SKIP() << "this needs a build with CUDA";
#endif
  if (count_gpus() == 0) GTEST_SKIP() << "this needs a GPU";
}

std::vector<Result> OnEachDevice::evaluate(const Plan& plan, const Table& columns,
                                           const Table& states, std::int64_t shards) {
  std::vector<double> flat;
  for (const auto& state : states) flat.insert(flat.end(), state.begin(), state.end());
  const std::int64_t count = std::ssize(states);
  const auto on_cpu = [&](int threads) {
    CpuFold cpu(plan, threads);
    unconverged.clear();
    return fold_shards(plan, cpu, columns, count, shards,
                       [&](const Rows& rows, const Destinations& out) {
                         if (const auto state = cpu.fold(rows, flat.data(), count, out))
                           unconverged.push_back(*state);
                       });
  };
  std::vector<Result> results = on_cpu(3);
  if (GetParam() == "cpu") {
    on_every_target([&] { expect_same(on_cpu(1), results, states); });
    return results;
  }
  unconverged.clear();
  CpuFold cpu(plan, 1);
  // The code is written for the first shard, and must be right for the others.
  std::optional<GpuFold> gpu;
  const GpuFold::Hooks hooks{[] {}, [this](std::int64_t state) { unconverged.push_back(state); }};
  const auto parameters = [&](std::int64_t state, std::span<double> to) {
    std::copy_n(flat.data() + state * plan.parameters, to.size(), to.begin());
  };
  const Fold on_gpu = [&](const Rows& rows, const Destinations& out) {
    if (!gpu) gpu.emplace(plan, open_gpu(write_gpu_program(plan, count, rows)), hooks);
    gpu->fold_aside(rows, {parameters, count, out});
  };
  expect_same(fold_shards(plan, cpu, columns, count, shards, on_gpu), results, states);
  return results;
}
