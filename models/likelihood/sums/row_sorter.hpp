#pragma once

#include "models/formula/cpu/interpreter.hpp"
#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::likelihood {

/// Gathers rows into blocks that lie on one side of a choice, so that the other side is skipped. A
/// binned sum does not depend on the order of its rows.
class RowSorter {
 public:
  /// It gets each plane's values, padded.
  using Sink = std::function<void(std::span<const double* const> planes, int count)>;

  /// The test of the choice whose sides cost the most, if that is more than sorting does.
  static std::optional<formula::NodeId> test_worth_sorting(const formula::Plan& plan);

  RowSorter(const formula::Plan& plan, formula::NodeId test, Sink sink);

  /// `state` has the uniform inputs of Plan::factor. The planes must be padded.
  void take(const double* state, std::span<const double* const> planes, int count);
  /// Passes on the rows that are left.
  void flush();

 private:
  static constexpr int capacity = 2 * formula::block_size + formula::padding;

  struct Stack {
    std::vector<double> values;  ///< `capacity` for each plane.
    int rows = 0;
  };

  void pass_on(Stack& stack, int count);

  const formula::Plan& plan_;
  formula::Program program_;
  formula::Interpreter test_;
  Sink sink_;
  std::array<Stack, 2> sides_;
  std::vector<const double*> block_;
};

}  // namespace prodstream::detail::likelihood
