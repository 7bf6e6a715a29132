#pragma once

// A formula's expressions. Nodes are only ever added, each after its operands, and equal
// expressions are one node. A pass adds the nodes of its result, and so leaves the old ones intact.

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "prodstream/formula/operation.hpp"

namespace prodstream::detail::formula {

using symbolic::Operation;
using NodeId = int;

struct OperationTraits {
  std::string_view name;
  int arity;  ///< The least, for an integral or a polynomial.
  int cost;   ///< A primitive's instructions, roughly.
};

const OperationTraits& traits_of(Operation operation);
std::optional<Operation> operation_named(std::string_view name);

/// What a value changes with, as a set of bits.
struct Dependence {
  static constexpr unsigned state = 1;
  static constexpr unsigned row = 2;
  /// That of an outermost integral. Each integral inside it has the next bit.
  static constexpr unsigned first_variable = 4;
};

struct Node {
  Operation operation;
  std::vector<NodeId> operands;
  /// A constant's value, a column's or parameter's index, a predictor's count of coefficients, or
  /// how many integrals lie around a variable's or an integral's own.
  double number = 0;
  unsigned dependence = 0;

  [[nodiscard]] int index() const { return static_cast<int>(number); }
  [[nodiscard]] bool is_once_a_state() const { return (dependence & ~Dependence::state) == 0; }
  /// Whether it has a variable of its own, as an integral does.
  [[nodiscard]] bool covers_a_range() const {
    return operation == Operation::integral || operation == Operation::sum_at_steps;
  }
};

class Graph {
 public:
  /// Throws an Error for an integral that cannot be computed once a state.
  NodeId add(Operation operation, std::vector<NodeId> operands, double number = 0);

  /// The reference outlives later additions.
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  /// The roots and all that they are computed from, operands first.
  [[nodiscard]] std::vector<NodeId> reachable(std::span<const NodeId> roots) const;
  /// A line such as "%2 = add %0 %1" for each of those nodes, and then the roots.
  [[nodiscard]] std::string print(std::span<const NodeId> roots) const;

 private:
  [[nodiscard]] unsigned dependence_of(const Node& node) const;

  std::deque<Node> nodes_;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
};

}  // namespace prodstream::detail::formula
