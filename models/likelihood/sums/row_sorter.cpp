#include "models/likelihood/sums/row_sorter.hpp"

namespace prodstream::detail::likelihood {

using namespace formula;

namespace {

/// In the units of Program::cost.
constexpr int cost_of_sorting_a_plane = 8;

Program program_for(const Plan& plan, NodeId test) {
  return schedule(plan.graph, {test}, [&](NodeId id) { return plan.role_in_factor(id); });
}

}  // namespace

std::optional<NodeId> RowSorter::test_worth_sorting(const Plan& plan) {
  std::map<NodeId, std::int64_t> gains;
  for (const Step& step : plan.factor.steps) {
    if (step.side == 0 || step.node == Step::opens_branch) continue;
    const Branch& branch = plan.factor.branches[Branch::of_side(step.side)];
    const bool is_select = branch.limit == 0.5;
    if (is_select && branch.parent_side == 0 && !plan.graph[branch.test].is_once_a_state() &&
        plan.role_in_factor(step.node) == NodeRole::computed) {
      gains[branch.test] += traits_of(plan.graph[step.node].operation).cost;
    }
  }
  std::optional<NodeId> best;
  std::int64_t most = cost_of_sorting_a_plane * (std::ssize(plan.planes) + 1);
  for (const auto& [test, sides] : gains) {
    const std::int64_t gain = sides - 2 * std::int64_t{program_for(plan, test).cost};
    if (gain > most) std::tie(best, most) = std::pair(test, gain);
  }
  return best;
}

RowSorter::RowSorter(const Plan& plan, NodeId test, Sink sink)
    : plan_(plan),
      program_(program_for(plan, test)),
      test_(plan.graph, program_),
      sink_(std::move(sink)),
      block_(plan.planes.size()) {
  for (Stack& side : sides_) side.values.resize(block_.size() * capacity);
}

void RowSorter::take(const double* state, std::span<const double* const> planes, int count) {
  for (std::size_t index = 0; index < program_.uniform.size(); ++index)
    test_.set_uniform(index, state + place_in(plan_.factor.uniform, program_.uniform[index]));
  for (std::size_t index = 0; index < program_.varying.size(); ++index)
    test_.set_varying(index, planes[place_in(plan_.planes, program_.varying[index])]);
  test_.run(count);

  int held = 0;
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    const auto top_of = [&](Stack& side) { return &side.values[plane * capacity + side.rows]; };
    held = best_steps().partition(test_.output(0), planes[plane], count, top_of(sides_[0]),
                                  top_of(sides_[1]));
  }
  sides_[0].rows += held;
  sides_[1].rows += count - held;
  for (Stack& side : sides_) {
    if (side.rows >= block_size) pass_on(side, block_size);
  }
}

void RowSorter::flush() {
  for (Stack& side : sides_) {
    if (side.rows > 0) pass_on(side, side.rows);
  }
}

/// The first rows go, and the others move down.
void RowSorter::pass_on(Stack& stack, int count) {
  for (std::size_t plane = 0; plane < block_.size(); ++plane) {
    double* const values = &stack.values[plane * capacity];
    std::fill(values + count, values + padded(count), values[0]);
    block_[plane] = values;
  }
  sink_(block_, count);
  stack.rows -= count;
  for (std::size_t plane = 0; plane < block_.size(); ++plane) {
    double* const values = &stack.values[plane * capacity];
    std::copy_n(values + count, stack.rows, values);
  }
}

}  // namespace prodstream::detail::likelihood
