// The GPU's code compiles, and its cache is safe. Neither needs a GPU.

#include <gmock/gmock.h>
#include <unistd.h>

#include "models/formula/gpu/code_cache.hpp"
#include "models/formula/gpu/nvrtc.hpp"
#include "models/formula/gpu/source.hpp"
#include "models/likelihood/sums/gpu_code.hpp"
#include "tests/formulas/formulas.hpp"

namespace prodstream::detail::formula {
namespace {

TEST(GpuCode, CompilesWithEveryPrimitiveAndEachLayout) {
  const Plan plan = plan_for({Op::product, Op::sum}, 1, 1, [](Reals x, Reals p) {
    const Real y = x[0] * p[0];
    const Real norm = symbolic::integral([&](Real t) { return exp2(t * p[0]); }, 0, 1);
    return std::vector{
        y * exp(-y * y) / norm + exp(y),
        select(y > 0 || y == -1, pow(y, y), tan(y)) + remainder(y, 3) + log1p(sqrt(y)) + erf(y)};
  });
  const std::vector<double> ones(slab_rows, 1);
  const Rows rows{.count = slab_rows, .planes = std::vector(plan.planes.size(), ones.data())};
  const GpuProgram program = write_gpu_program(plan, 1, rows);
  EXPECT_THAT(compile_for_gpu(program.source, 75, {}), testing::HasSubstr("write_terms"));
  EXPECT_THAT(compile_for_gpu(program.integrals_source, 75, {}),
              testing::HasSubstr("integrate_states"));
  EXPECT_THAT(compile_for_gpu(write_gpu_program(plan_of("residuals", 10), 99, {}).source, 90, {}),
              testing::HasSubstr("fold_chunks"));
}

TEST(GpuCode, CompilesALikelihoodsPasses) {
  const auto mixture = [](Reals x, Reals p) {
    return std::vector{p[0] * exp(-square(x[0] - p[1])) + select(x[0] > p[1], erf(x[0]), p[1])};
  };
  const auto regression = [](Reals x, Reals p) {
    Real predictor = 0;
    for (std::size_t term = 0; term < p.size(); ++term) predictor += p[term] * x[term];
    return std::vector{1 / (1 + exp(predictor))};
  };
  const likelihood::Density weighted{formula_for({Op::product}, 2, 2, mixture), {}, 1};
  const likelihood::Density widest{formula_for({Op::product}, 64, 64, regression)};
  using enum likelihood::Depth;
  for (const auto& [density, depth] :
       {std::pair(&weighted, value), {&weighted, scatter}, {&widest, hessian}}) {
    const std::string source =
        write_gpu_code(make_pass(*density, depth)).value_or(likelihood::GpuCode()).source;
    EXPECT_THAT(compile_for_gpu(source, 90, {}), testing::HasSubstr("sum_chunks"));
  }
}

TEST(CodeCache, CostsOnlyTimeWhenItIsDamagedOrCannotBeWritten) {
  const std::filesystem::path folder =
      testing::TempDir() + "code-cache-" + std::to_string(getpid());
  int made = 0;
  const auto make = [&] { return "code " + std::to_string(++made); };
  EXPECT_EQ(cached(folder, "key", make), "code 1");
  EXPECT_EQ(cached(folder, "key", make), "code 1");
  const std::filesystem::path file = std::filesystem::directory_iterator(folder)->path();
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  EXPECT_EQ(cached(folder, "key", make), "code 2");
  EXPECT_EQ(cached(folder, "other key", make), "code 3");
  EXPECT_EQ(cached(folder, "key", make), "code 2");
  EXPECT_EQ(cached(file / "no folder", "key", make), "code 4");
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace prodstream::detail::formula
