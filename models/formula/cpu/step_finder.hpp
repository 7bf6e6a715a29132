#pragma once

#include "models/formula/cpu/interpreter.hpp"

namespace prodstream::detail::formula {

/// Finds where a stepped function changes in a range. It first looks as closely as an integral
/// does, and then narrows each change down to a fraction of the step_margin.
class StepFinder {
 public:
  /// The function's uniform inputs are read from `inputs` at each call.
  StepFinder(const Graph& graph, const Program& stepped, const double* inputs);

  /// `ends` holds the two limits, and then the points. Gives nothing if the steps are too many.
  std::optional<std::span<const double>> find(std::span<const double> ends);

 private:
  struct Sample {
    double place;
    double value;
  };
  struct Bracket {
    Sample low;
    Sample high;
  };

  /// Adds a bracket for each change among the first `count` places, and from `last` to the first.
  void look(int count, std::optional<Sample>& last);

  Interpreter stepped_;
  Blocks places_{1};
  std::vector<Bracket> brackets_;
  std::vector<double> steps_;
};

}  // namespace prodstream::detail::formula
