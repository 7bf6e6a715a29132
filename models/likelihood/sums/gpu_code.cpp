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
/// A costlier row needs all of a thread's registers, or would compile for long if written twice.
constexpr int most_cost_in_pairs = 600;
constexpr int most_fast_cost = 4000;

/// pass.cuh says what each member is for.
constexpr std::string_view frame = R"(#include "models/formula/gpu/device/tile.cuh"
#include "models/likelihood/sums/gpu_task.hpp"
namespace prodstream::detail::formula::generated {{
constexpr Layout layout{{1, 1, 1, {tile}}};
constexpr int state_width = {state_width}, value_count = {values}, sum_count = {sums};
constexpr int sharers = {sharers}, block_rows = {block_rows}, value_stride = {stride};
constexpr int blocks_at_once = {blocks_at_once};
constexpr bool has_products = {has_products};
__device__ const short factors[sum_count][2] = {{{factors}}};
{polynomials}__noinline__ void compute_row(const double* state, const double* row,
                              std::int64_t column_stride, double* out) {{
{row_body}
}}
__forceinline__ void compute_tile(const double* state, const double* const* row,
                                  std::int64_t column_stride, double* const* out,
                                  bool& out_of_range) {{
{tile_body}
}}
}}
#include "models/likelihood/sums/pass.cuh"
)";

/// On one multiprocessor. A cheap row waits for memory, and a costly one needs the registers.
int blocks_at_once(const Program& program) {
  if (program.cost > most_cost_in_pairs) return 3;
  return program.cost > 150 ? 4 : 5;
}

std::string body_of(const Pass& pass, RareSides rare) {
  const Plan& plan = pass.plan;
  const bool fast = rare == RareSides::left_out;
  const std::string_view index = fast ? "[i]" : "";
  const Program program = schedule(
      plan.graph, {plan.factor.outputs.begin(), plan.factor.outputs.begin() + pass.values},
      [&](NodeId id) { return plan.role_in_factor(id); }, rare);
  const auto input = [&](const Step& step) {
    const Node& node = plan.graph[step.node];
    if (!node.is_once_a_state())
      return fmt::format("__ldg(row{} + {} * column_stride)", index, node.index());
    return fmt::format("state[{}]", place_in(plan.factor.uniform, step.node));
  };
  const auto output = [&](std::size_t value) {
    return fmt::format("out{}[{} * value_stride]", index, value);
  };
  const auto inverse = [&](NodeId id) {
    return fmt::format("state[state_width + {}]", place_in(plan.factor.uniform, id));
  };
  return (fast ? Statements::fast_on_mixed_rows(plan.graph, program, input, inverse, output)
               : Statements::full_range(plan.graph, program, input, output))
      .text();
}

}  // namespace

std::optional<GpuCode> write_gpu_code(const Pass& pass) {
  const Program& program = pass.plan.factor;
  const auto sharers = static_cast<int>(
      std::bit_floor(std::clamp<std::size_t>(pass_threads / pass.sums.size(), 1, warp_threads)));
  // The gap keeps the threads of different sums out of each other's banks.
  const int gap = sharers % 16;
  const auto state_width = static_cast<int>(program.uniform.size());
  const int fitting = (shared_doubles - 2 * state_width) / (pass.values + 1) - gap;
  if (fitting < 4 || program.steps.size() > most_steps) return std::nullopt;
  const int tile = fitting >= 2 * pass_threads && program.cost <= most_cost_in_pairs ? 2 : 1;
  const int block_rows = std::min(tile * pass_threads, fitting / 2 * 2);

  std::string factors;
  bool has_products = false;
  for (const auto& [left, right] : pass.sums) {
    factors += fmt::format("{{{}, {}}}, ", left, right == Pass::none ? pass.values : right);
    has_products |= right != Pass::none;
  }
  using fmt::arg;
  return GpuCode{
      fmt::format(
          fmt::runtime(frame), arg("tile", tile), arg("state_width", state_width),
          arg("values", pass.values), arg("sums", pass.sums.size()), arg("sharers", sharers),
          arg("block_rows", block_rows), arg("stride", block_rows + gap),
          arg("has_products", has_products), arg("blocks_at_once", blocks_at_once(program)),
          arg("factors", factors), arg("polynomials", declare_polynomials(pass.plan.graph)),
          arg("row_body", body_of(pass, RareSides::included)),
          arg("tile_body", program.cost <= most_fast_cost ? body_of(pass, RareSides::left_out)
                                                          : "out_of_range = true;")),
      block_rows, state_width};
}

}  // namespace prodstream::detail::likelihood
