#include "models/formula/cpu/cpu_fold.hpp"

#include "common/number/float_environment.hpp"

namespace prodstream::detail::formula {
namespace {

/// Some tens of microseconds. A smaller task is not worth another thread.
constexpr std::int64_t least_task_cost = 500'000;
constexpr std::int64_t batch_cost = 400'000'000;
/// So that a thread that is held up does not keep the others waiting for long.
constexpr std::int64_t tasks_a_thread = 8;
/// With fewer, copying the rows to the cache would show.
constexpr std::int64_t least_task_states = 32;

}  // namespace

CpuFold::CpuFold(const Plan& plan, int threads) : plan_(plan), folds_(threads), team_(threads) {}

BlockFold& CpuFold::fold_of(int thread) {
  const FloatEnvironment environment;
  if (!folds_[thread]) folds_[thread] = std::make_unique<BlockFold>(plan_);
  return *folds_[thread];
}

Rows CpuFold::prepare(const DataRows& data) {
  const Program& program = plan_.row;
  const std::int64_t count = data.count;
  row_values_.clear();
  row_values_.reserve((count + 1) * program.outputs.size());  // Shards differ by one row at most.
  row_values_.resize(count * program.outputs.size());

  constexpr std::int64_t task_rows = 64 * block_size;
  team_.run(program.outputs.empty() ? 0 : divide_up(count, task_rows), [&](std::int64_t task,
                                                                           int /*thread*/) {
    const FloatEnvironment environment;
    Interpreter interpreter(plan_.graph, program);
    const Blocks inputs(std::ssize(program.varying));
    const std::int64_t end = std::min(count, (task + 1) * task_rows);
    for (std::int64_t first = task * task_rows; first < end; first += block_size) {
      const std::int64_t rows = std::min<std::int64_t>(block_size, end - first);
      for (int input = 0; input < std::ssize(program.varying); ++input) {
        inputs.gather(input, data.values[plan_.graph[program.varying[input]].index()] + first,
                      rows);
        interpreter.set_varying(input, inputs[input]);
      }
      interpreter.run(rows);
      for (std::size_t output = 0; output < program.outputs.size(); ++output) {
        std::copy_n(interpreter.output(output), rows, &row_values_[output * count + first]);
      }
    }
  });

  Rows rows{data.first, count, data.with_prior};
  std::int64_t computed = 0;
  for (const NodeId id : plan_.planes) {
    const Node& node = plan_.graph[id];
    rows.planes.push_back(node.operation == Operation::column
                              ? data.values[node.index()]
                              : row_values_.data() + count * computed++);
  }
  for (int term = 1; term < plan_.coefficients; ++term) rows.planes.push_back(data.values[term]);
  return rows;
}

std::int64_t CpuFold::cost_of_a_state(std::int64_t rows) const {
  return rows * plan_.cost_of_a_factor() + plan_.cost_of_a_state();
}

std::int64_t CpuFold::batch_states(std::int64_t rows) const {
  const std::int64_t threads = team_.size();
  const std::int64_t most = BlockFold::most_states * (threads > 1 ? threads * tasks_a_thread : 1);
  return std::clamp<std::int64_t>(batch_cost * threads / cost_of_a_state(rows), 1, most);
}

std::optional<std::int64_t> CpuFold::fold(const Rows& rows, const double* parameters,
                                          std::int64_t states, const Destinations& out) {
  const std::int64_t wanted =
      std::clamp<std::int64_t>(states * cost_of_a_state(rows.count) / least_task_cost, 1,
                               team_.size() > 1 ? team_.size() * tasks_a_thread : 1);
  // Each part of the rows repeats the work that is done once a state.
  const std::int64_t most_parts = std::max<std::int64_t>(
      1, std::min(rows.count / (4 * block_size),
                  cost_of_a_state(rows.count) / (8 * plan_.cost_of_a_state())));
  const std::int64_t least_states =
      std::min(least_task_states, divide_up(states * most_parts, wanted));
  const std::int64_t group_states =
      std::min(std::max(divide_up(states, wanted * 8) * 8 * (states >= 8 * wanted), least_states),
               BlockFold::most_states);
  const std::int64_t groups = divide_up(states, group_states);
  const std::int64_t part_rows =
      divide_up(rows.count + 1,
                std::clamp<std::int64_t>(wanted / groups, 1, most_parts) * block_size) *
      block_size;
  const std::int64_t parts = std::max<std::int64_t>(1, divide_up(rows.count, part_rows));

  const PartialsRoom later_parts(plan_, (parts - 1) * states);
  const auto place_of = [&](std::int64_t part) {
    return part == 0 ? out : skip_states(later_parts.destinations(), (part - 1) * states);
  };
  std::vector<std::optional<std::int64_t>> unconverged(groups);
  team_.run(groups * parts, [&](std::int64_t task, int thread) {
    const std::int64_t part = task / groups;
    const std::int64_t first = task % groups * group_states;
    const std::optional<std::int64_t> found = fold_of(thread).fold(
        rows.part(part * part_rows, part_rows), parameters + first * plan_.parameters,
        std::min(group_states, states - first), skip_states(place_of(part), first));
    if (found && part == 0) unconverged[task] = first + *found;
  });
  for (std::int64_t part = 1; part < parts; ++part) merge_into(out, place_of(part), states);
  const auto first =
      std::ranges::find_if(unconverged, [](const auto& state) { return state.has_value(); });
  return first != unconverged.end() ? *first : std::nullopt;
}

}  // namespace prodstream::detail::formula
