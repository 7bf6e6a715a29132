#include "models/likelihood/sums/gpu_code.hpp"

#include <fmt/format.h>

#include <bit>

#include "models/formula/gpu/layout.hpp"
#include "models/formula/gpu/statements.hpp"
#include "models/likelihood/sums/gpu_task.hpp"

namespace prodstream::detail::likelihood {
namespace {

using namespace formula;

/// With the tables they fit the 48 KiB of shared memory that every GPU gives a block.
constexpr int shared_doubles = 5000;
constexpr std::size_t most_steps = 20'000;

constexpr std::string_view frame = R"(#include "models/formula/gpu/device/math.cuh"
#include "models/formula/gpu/layout.hpp"
#include "models/likelihood/sums/gpu_task.hpp"
namespace prodstream::detail::formula::generated {{
constexpr int state_width = {state_width}, uniform_count = {uniform};
constexpr int value_count = {values}, sum_count = {sums};
constexpr int sharers = {sharers}, tile_rows = {tile_rows}, value_stride = {stride};
__device__ const short factors[sum_count][2] = {{{factors}}};
{polynomials}__forceinline__ void compute_row(const double* state, const double* row,
                                 std::int64_t column_stride, double* out) {{
{body}
}}
}}
#include "models/likelihood/sums/pass.cuh"
)";

std::string row_body(const Pass& pass) {
  const Plan& plan = pass.plan;
  const std::vector<NodeId>& uniform = plan.factor.uniform;
  const Statements statements =
      Statements::full_range(plan.graph, plan.factor, [&](const Step& step) {
        const Node& node = plan.graph[step.node];
        if (!node.is_once_a_state())
          return fmt::format("__ldg(row + {} * column_stride)", node.index());
        return fmt::format("state[{}]", std::ranges::find(uniform, step.node) - uniform.begin());
      });
  std::string text = statements.text();
  for (int value = 0; value < pass.values; ++value) {
    text += fmt::format("out[{} * value_stride] = {}; ", value,
                        statements.value(plan.factor.outputs[value]));
  }
  return text;
}

}  // namespace

std::optional<GpuCode> write_gpu_code(const Pass& pass) {
  // The threads that share one sum.
  const auto sharers = static_cast<int>(
      std::bit_floor(std::clamp<std::size_t>(pass_threads / pass.sums.size(), 1, warp_threads)));
  // The gap keeps the threads of different sums out of each other's banks.
  const int gap = sharers % 16;
  const auto uniform = static_cast<int>(pass.plan.factor.uniform.size());
  const int fitting = (shared_doubles - uniform) / (pass.values + 1) - gap;
  if (fitting < 4 || pass.plan.factor.steps.size() > most_steps) return std::nullopt;
  const int tile_rows = fitting >= pass_threads ? std::min(fitting / pass_threads, 2) * pass_threads
                                                : fitting / 2 * 2;
  std::string factors;
  for (const auto& [left, right] : pass.sums)
    factors += fmt::format("{{{}, {}}}, ", left, right == Pass::none ? pass.values : right);
  using fmt::arg;
  return GpuCode{
      fmt::format(
          fmt::runtime(frame), arg("state_width", pass.state_width()), arg("uniform", uniform),
          arg("values", pass.values), arg("sums", pass.sums.size()), arg("sharers", sharers),
          arg("tile_rows", tile_rows), arg("stride", tile_rows + gap), arg("factors", factors),
          arg("polynomials", declare_polynomials(pass.plan.graph)), arg("body", row_body(pass))),
      tile_rows};
}

}  // namespace prodstream::detail::likelihood
