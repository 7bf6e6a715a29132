#include "models/formula/cpu/bytecode.hpp"

#include <algorithm>
#include <ranges>

#include "common/fail.hpp"

namespace prodstream::detail::formula {
namespace {

class Assembler {
 public:
  Assembler(const Graph& graph, const Program& program, const Steps& steps, Bytecode& code)
      : graph_(graph), program_(program), steps_(steps), code_(code) {}

  void run() {
    for (const NodeId id : program_.varying) place_of_[id] = add_place({true});
    for (const NodeId id : program_.uniform) place_of_[id] = add_place({false});
    for (const Step& step : program_.steps) {
      for (const NodeId id : reads_of(step)) last_use_[id] = &step;
    }
    for (const NodeId id : program_.outputs) last_use_[id] = nullptr;
    for (const Step& step : program_.steps) assemble(step);
    for (const NodeId id : program_.outputs) code_.outputs.push_back(as_block(place_of_.at(id), 0));
    mark_ends_of_sides();
  }

 private:
  int add_place(Bytecode::Place place) {
    code_.places.push_back(std::move(place));
    return static_cast<int>(code_.places.size()) - 1;
  }

  int take_block() {
    if (free_blocks_.empty()) return add_place({true});
    const int block = free_blocks_.back();
    free_blocks_.pop_back();
    return block;
  }

  int as_block(int place, int side) {
    if (code_.places[place].is_block) return place;
    const int block = take_block();
    code_.instructions.push_back({Bytecode::Kind::fill, side, nullptr, {place}, block});
    return block;
  }

  /// In the order of the loop's operands.
  [[nodiscard]] std::vector<NodeId> reads_of(const Step& step) const {
    if (step.node == Step::opens_branch) return {program_.branches[step.branch].test};
    if (place_of_.contains(step.node)) return {};
    if (const auto choice = choice_of(graph_, step.node))
      return {choice->test, choice->inside, choice->outside};
    const Node& node = graph_[step.node];
    return node.operation == Operation::polynomial ? std::vector{node.operands[0]} : node.operands;
  }

  /// The last operand of a choice or a polynomial.
  std::optional<int> fixed_operand(NodeId id) {
    if (const auto choice = choice_of(graph_, id)) return add_place({false, {choice->limit}});
    const Node& node = graph_[id];
    if (node.operation != Operation::polynomial) return std::nullopt;
    std::vector table{static_cast<double>(node.operands.size() - 2)};
    for (const NodeId coefficient : node.operands | std::views::drop(1) | std::views::reverse) {
      table.push_back(graph_[coefficient].number);
    }
    return add_place({false, table});
  }

  void assemble(const Step& step) {
    const std::vector<NodeId> reads = reads_of(step);
    std::vector<int> places(reads.size());
    std::ranges::transform(reads, places.begin(), [&](NodeId id) { return place_of_.at(id); });
    if (step.node == Step::opens_branch) {
      code_.instructions.push_back(
          {Bytecode::Kind::branch, step.side, nullptr, {places[0]}, 0, step.branch});
      code_.holds_branch[step.side] = true;
      return;
    }
    if (graph_[step.node].operation == Operation::constant) {
      place_of_[step.node] = add_place({false, {graph_[step.node].number}});
    }
    if (reads.empty()) return;

    if (const std::optional<int> fixed = fixed_operand(step.node)) places.push_back(*fixed);
    std::vector<int> spent;
    Bytecode::Instruction instruction{
        step.branch >= 0 ? Bytecode::Kind::choice : Bytecode::Kind::loop, step.side,
        find_loop(step, places, spent)};
    for (std::size_t index = 0; index < reads.size(); ++index) {
      const int place = place_of_.at(reads[index]);
      const bool own = code_.places[place].is_block && place >= code_.varying;
      if (own && last_use_.at(reads[index]) == &step && std::ranges::count(spent, place) == 0) {
        // A choice takes over the block of its inside, if it can, which then needs no copy.
        spent.insert(index == 1 ? spent.end() : spent.begin(), place);
      }
    }
    free_blocks_.insert(free_blocks_.end(), spent.begin(), spent.end());
    std::ranges::copy(places, instruction.operands.begin());
    instruction.result = place_of_[step.node] = take_block();
    instruction.branch = step.branch;
    code_.instructions.push_back(instruction);
  }

  /// Spreads one number after another over a block, until there is a loop for what is left.
  Loop* find_loop(const Step& step, std::vector<int>& places, std::vector<int>& spent) {
    const Operation operation = graph_[step.node].operation;
    for (;;) {
      unsigned uniform = 0;
      for (std::size_t index = 0; index < places.size(); ++index) {
        uniform |= code_.places[places[index]].is_block ? 0 : 1U << index;
      }
      if (Loop* const loop = steps_.find(operation, uniform)) return loop;
      if (uniform == 0) fail("a CPU cannot compute '{}'", traits_of(operation).name);
      int& place = places[std::countr_zero(uniform)];
      spent.push_back(place = as_block(place, step.side));
    }
  }

  void mark_ends_of_sides() {
    const auto lies_in = [&](int side, int outer) {
      while (side > outer) side = program_.branches[Branch::of_side(side)].parent_side;
      return side == outer;
    };
    std::vector<Bytecode::Instruction>& all = code_.instructions;
    for (auto index = static_cast<int>(all.size()) - 1; index >= 0; --index) {
      int end = index + 1;
      while (end < std::ssize(all) && lies_in(all[end].side, all[index].side))
        end = all[end].end_of_side;
      all[index].end_of_side = end;
    }
  }

  const Graph& graph_;
  const Program& program_;
  const Steps& steps_;
  Bytecode& code_;
  std::map<NodeId, int> place_of_;
  std::map<NodeId, const Step*> last_use_;
  std::vector<int> free_blocks_;
};

}  // namespace

Bytecode::Bytecode(const Graph& graph, const Program& program, const Steps& steps)
    : branches(program.branches),
      holds_branch(2 * branches.size() + 1),
      varying(static_cast<int>(program.varying.size())),
      uniform(static_cast<int>(program.uniform.size())) {
  for (const Branch& branch : branches)
    tests_rows_alone.push_back(graph[branch.test].dependence == Dependence::row);
  Assembler(graph, program, steps, *this).run();
}

}  // namespace prodstream::detail::formula
