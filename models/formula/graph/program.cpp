#include "models/formula/graph/program.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace prodstream::detail::formula {
namespace {

/// A cheaper side is computed for all rows.
constexpr int cost_worth_a_branch = 8;
constexpr int deepest_branch = 12;

class Scheduler {
 public:
  Scheduler(const Graph& graph, const std::function<NodeRole(NodeId)>& role_of, RareSides rare)
      : graph_(graph), role_of_(role_of), rare_(rare) {}

  Program run(std::vector<NodeId> outputs) {
    assign_sides(outputs);
    dissolve_cheap_sides();
    find_imports();
    for (const NodeId output : outputs) emit(output);
    program_.outputs = std::move(outputs);
    return std::move(program_);
  }

 private:
  struct Side {
    int parent = 0;
    int depth = 0;
    bool rare = false;
    int cost = 0;  ///< With the sides inside it.
    bool kept = true;
    std::set<NodeId> imports = {};  ///< What it reads from the sides around it.
  };

  [[nodiscard]] std::vector<NodeId> operands_of(NodeId id) const {
    if (role_of_(id) != NodeRole::computed) return {};
    const Node& node = graph_[id];
    if (node.operation != Operation::usually) return node.operands;
    return {node.operands.begin(), node.operands.begin() + (rare_ == RareSides::included ? 3 : 2)};
  }

  void use(NodeId id, int side) {
    int& own = side_of_.try_emplace(id, side).first->second;
    while (own != side) {
      int& deeper = sides_[own].depth > sides_[side].depth ? own : side;
      deeper = sides_[deeper].parent;
    }
  }

  /// Choices by one test share their branch.
  int branch_for(int side, const Choice& choice, bool usually) {
    const auto [known, added] = branch_by_test_.try_emplace({side, choice.test, choice.limit},
                                                            static_cast<int>(branches_.size()));
    if (added) {
      branches_.push_back({side, choice.test, choice.limit});
      const Side outer = sides_[side];
      sides_.push_back({side, outer.depth + 1, outer.rare});
      sides_.push_back({side, outer.depth + 1, outer.rare || usually});
    }
    return known->second;
  }

  /// From the outputs down, so that each node is met after all that use it.
  void assign_sides(const std::vector<NodeId>& outputs) {
    for (const NodeId output : outputs) use(output, 0);
    for (auto at = side_of_.rbegin(); at != side_of_.rend(); ++at) {
      const auto [id, side] = *at;
      if (role_of_(id) != NodeRole::computed) continue;
      const int cost = traits_of(graph_[id].operation).cost;
      for (int around = side; around != 0; around = sides_[around].parent)
        sides_[around].cost += cost;
      if (!sides_[side].rare) program_.cost += cost;

      const std::optional<Choice> choice = choice_of(graph_, id);
      const bool usually = graph_[id].operation == Operation::usually;
      if (!choice || sides_[side].depth >= deepest_branch ||
          (usually && rare_ == RareSides::left_out)) {
        for (const NodeId operand : operands_of(id)) use(operand, side);
        continue;
      }
      const int branch = branch_of_[id] = branch_for(side, *choice, usually);
      use(choice->test, side);
      use(choice->inside, usually ? side : Branch::inside(branch));
      use(choice->outside, Branch::outside(branch));
    }
  }

  void dissolve_cheap_sides() {
    for (Side& side : sides_ | std::views::drop(1)) {
      side.kept = side.cost >= (side.rare && !sides_[side.parent].rare ? 0 : cost_worth_a_branch);
    }
    for (auto& [id, side] : side_of_) side = kept_around(side);
    for (Side& side : sides_) side.parent = kept_around(side.parent);
    for (Branch& branch : branches_) branch.parent_side = kept_around(branch.parent_side);
    std::erase_if(branch_of_, [&](const auto& entry) {
      return !sides_[Branch::inside(entry.second)].kept &&
             !sides_[Branch::outside(entry.second)].kept;
    });
    program_.branches = branches_;
  }

  [[nodiscard]] int kept_around(int side) const {
    while (!sides_[side].kept) side = sides_[side].parent;
    return side;
  }

  void find_imports() {
    for (const auto& [id, own] : side_of_) {
      for (const NodeId operand : operands_of(id)) {
        const int depth = sides_[side_of_.at(operand)].depth;
        for (int side = own; sides_[side].depth > depth; side = sides_[side].parent) {
          sides_[side].imports.insert(operand);
        }
      }
    }
  }

  /// What must come before a choice's branch opens. With all else there, a side's steps stand
  /// together, and the choice follows them.
  [[nodiscard]] std::vector<NodeId> before_branch(NodeId id, int branch) const {
    std::vector needed{branches_[branch].test};
    for (const NodeId operand : operands_of(id)) {
      if (sides_[side_of_.at(operand)].depth <= sides_[side_of_.at(id)].depth)
        needed.push_back(operand);
    }
    for (const int side : {Branch::inside(branch), Branch::outside(branch)}) {
      const std::set<NodeId>& imports = sides_[side].imports;
      needed.insert(needed.end(), imports.begin(), imports.lower_bound(id));
    }
    return needed;
  }

  /// Depth first, which keeps few values alive, but without recursion.
  void emit(NodeId output) {
    std::vector pending{output};
    const auto must_wait_for = [&](const std::vector<NodeId>& needed) {
      const std::size_t before = pending.size();
      for (const NodeId id : needed | std::views::reverse) {
        if (!emitted_.contains(id)) pending.push_back(id);
      }
      return pending.size() > before;
    };
    while (!pending.empty()) {
      const NodeId id = pending.back();
      const int side = side_of_.at(id);
      const int branch = branch_of_.contains(id) ? branch_of_.at(id) : -1;
      if (branch >= 0 && !opened_.contains(branch)) {
        if (must_wait_for(before_branch(id, branch))) continue;
        opened_.insert(branch);
        program_.steps.push_back({Step::opens_branch, side, branch});
      }
      if (must_wait_for(operands_of(id))) continue;
      pending.pop_back();
      if (!emitted_.insert(id).second) continue;
      program_.steps.push_back({id, side, branch});
      if (role_of_(id) == NodeRole::varying) program_.varying.push_back(id);
      if (role_of_(id) == NodeRole::uniform) program_.uniform.push_back(id);
    }
  }

  const Graph& graph_;
  const std::function<NodeRole(NodeId)>& role_of_;
  RareSides rare_;
  std::vector<Side> sides_{Side()};
  std::vector<Branch> branches_;
  std::map<std::tuple<int, NodeId, double>, int> branch_by_test_;
  std::map<NodeId, int> side_of_;
  std::map<NodeId, int> branch_of_;
  std::set<NodeId> emitted_;
  std::set<int> opened_;
  Program program_;
};

}  // namespace

std::optional<Choice> choice_of(const Graph& graph, NodeId id) {
  const std::vector<NodeId>& operands = graph[id].operands;
  switch (graph[id].operation) {
    case Operation::select:
      return Choice{operands[0], 0.5, operands[2], operands[1]};
    case Operation::usually:
      return Choice{operands[0], graph[operands[3]].number, operands[1], operands[2]};
    default:
      return std::nullopt;
  }
}

std::size_t place_in(const std::vector<NodeId>& ids, NodeId id) {
  return std::ranges::find(ids, id) - ids.begin();
}

Program schedule(const Graph& graph, std::vector<NodeId> outputs,
                 const std::function<NodeRole(NodeId)>& role_of, RareSides rare) {
  return Scheduler(graph, role_of, rare).run(std::move(outputs));
}

}  // namespace prodstream::detail::formula
