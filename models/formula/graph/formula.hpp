#pragma once

#include "models/formula/graph/graph.hpp"
#include "prodstream/result.hpp"

namespace prodstream::detail::formula {

/// A formula as it was recorded, from C++ or from Python.
struct Formula {
  struct Output {
    Op op = Op::product;
    std::optional<NodeId> factor = {};        ///< One for each row.
    std::optional<NodeId> power_of_two = {};  ///< It scales a product's factor.
    std::optional<NodeId> prior = {};         ///< One more factor for each state.
  };

  Graph graph;
  int parameters = 0;  ///< With a regression's coefficients, which come first.
  std::vector<Output> outputs;

  [[nodiscard]] std::vector<NodeId> roots() const {
    std::vector<NodeId> all;
    for (const Output& output : outputs) {
      for (const auto& id : {output.factor, output.power_of_two, output.prior}) {
        if (id) all.push_back(*id);
      }
    }
    return all;
  }
  [[nodiscard]] std::string print() const { return graph.print(roots()); }
};

struct Definition;

/// Calls a C++ formula, for data of so many columns.
Formula record_formula(const Definition& definition, int columns);

}  // namespace prodstream::detail::formula
