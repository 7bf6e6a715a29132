#include "models/likelihood/sums/cpu_pass.hpp"

#include "models/formula/rows.hpp"

namespace prodstream::detail::likelihood {
namespace {

using namespace formula;

/// Some microseconds. A smaller task is not worth another thread.
constexpr std::int64_t least_task_cost = 150'000;
/// So that a thread that is held up does not keep the others waiting for long.
constexpr std::int64_t most_tasks_a_thread = 8;

}  // namespace

CpuPass::States CpuPass::states_at(std::span<const double> points) {
  const Plan& plan = pass_.plan;
  const std::int64_t count = std::ssize(points) / plan.parameters;
  const std::int64_t group =
      std::clamp<std::int64_t>(least_task_cost / plan.cost_of_a_state(), 1, block_size);
  const std::size_t width = pass_.state_width();
  std::vector<double> values(count * width);
  std::atomic<bool> converged = true;
  const auto in_parallel = [&](std::int64_t integrals, const auto& work) {
    cores_.for_each(integrals, work);
  };
  cores_.for_each(divide_up(count, group), [&](std::int64_t task) {
    const std::int64_t first = task * group;
    const std::int64_t taken = std::min(group, count - first);
    const auto computer = state_values_.borrow(plan);
    if (computer->compute(&points[first * plan.parameters], taken, in_parallel)) converged = false;
    for (std::size_t index = 0; index < width; ++index) {
      for (std::int64_t point = 0; point < taken; ++point)
        values[(first + point) * width + index] = (*computer)[index][point];
    }
  });
  return {std::move(values), converged};
}

void CpuPass::run(const Columns& columns, const PassRequest& request) {
  const std::int64_t points = std::ssize(request.rows);
  const std::int64_t threads = cores_.size();
  const std::int64_t worthwhile = request.most_rows() * pass_.cost_of_a_row() / least_task_cost;
  const std::int64_t tasks =
      threads == 1
          ? 1
          : threads * std::clamp<std::int64_t>(worthwhile / (4 * threads), 1, most_tasks_a_thread);
  const std::int64_t parts =
      std::max<std::int64_t>(1, std::min(divide_up(tasks, points), worthwhile));

  const std::int64_t width = std::ssize(pass_.sums);
  std::vector<BinnedSum> later_parts((parts - 1) * request.sums.size());
  const auto add_part = [&](std::int64_t task) {
    const std::int64_t point = task % points;
    const RowChoice& rows = request.rows[point];
    const std::int64_t part_rows = padding * divide_up(rows.count, padding * parts);
    const std::int64_t first = task / points * part_rows;
    adders_.borrow(pass_)->add(
        columns, &request.states[point * pass_.state_width()], rows, first,
        std::min(first + part_rows, rows.count),
        task < points ? &request.sums[task * width] : &later_parts[(task - points) * width]);
  };
  cores_.for_each(points * parts, add_part,
                  divide_up(least_task_cost, request.most_rows() * pass_.cost_of_a_row() + 500));
  for (auto next = later_parts.begin(); next != later_parts.end();) {
    for (BinnedSum& sum : request.sums) sum.merge(*next++);
  }
}

}  // namespace prodstream::detail::likelihood
