#pragma once

// Part of a graph, in the order in which a device computes it, with what it may skip.

#include <functional>

#include "models/formula/graph/graph.hpp"

namespace prodstream::detail::formula {

/// What a select or a `usually` gives: `inside` where abs(test) < limit, and else `outside`.
struct Choice {
  NodeId test;
  double limit;
  NodeId inside;
  NodeId outside;
};

std::optional<Choice> choice_of(const Graph& graph, NodeId id);

/// A branch divides the rows of one side in two. Side 0 has all rows.
struct Branch {
  int parent_side;
  NodeId test;
  double limit;

  static int inside(int branch) { return 2 * branch + 1; }
  static int outside(int branch) { return 2 * branch + 2; }
  static int of_side(int side) { return (side - 1) / 2; }
};

struct Step {
  static constexpr NodeId opens_branch = -1;

  NodeId node;  ///< An input, a constant or a primitive; or else the step opens its branch.
  int side;     ///< Only these rows need it. No result depends on what it gives for the others.
  int branch;   ///< The one that it opens, or that its choice follows; else -1.
};

enum class NodeRole : std::uint8_t {
  computed,
  varying,  ///< An input with a value for each row, state or point that the program runs on.
  uniform,  ///< An input with one value for them all.
};

struct Program {
  std::vector<NodeId> varying;
  std::vector<NodeId> uniform;
  std::vector<Branch> branches;
  std::vector<Step> steps;
  std::vector<NodeId> outputs;
  int cost = 0;  ///< Without the rare side of any `usually`.
};

/// The number of a node in such a list, or the list's size if it is not there.
std::size_t place_in(const std::vector<NodeId>& ids, NodeId id);

enum class RareSides : std::uint8_t { included, left_out };

/// Each node goes to the innermost side that holds all its uses, if that side is worth a branch.
Program schedule(const Graph& graph, std::vector<NodeId> outputs,
                 const std::function<NodeRole(NodeId)>& role_of,
                 RareSides rare = RareSides::included);

}  // namespace prodstream::detail::formula
