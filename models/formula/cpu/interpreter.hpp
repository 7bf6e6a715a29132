#pragma once

#include "models/formula/cpu/blocks.hpp"
#include "models/formula/cpu/bytecode.hpp"

namespace prodstream::detail::formula {

/// Runs a program on one block at a time. It needs the default FloatEnvironment.
class Interpreter {
 public:
  Interpreter(const Graph& graph, const Program& program);

  /// Inputs are read where they lie, and stay set from one run to the next.
  void set_varying(std::size_t index, const double* block) { set(index, block); }
  void set_uniform(std::size_t index, const double* number) { set(code_.varying + index, number); }
  /// Promises that the inputs of rows alone stay as they are until the next call, so that a branch
  /// on one of them is surveyed only once.
  void hold_rows() { held_.assign(code_.branches.size(), no_side); }
  /// Has the next run make this output in `block`, if it can.
  void offer(std::size_t output, double* block) {
    if (code_.outputs[output] >= code_.varying) places_[code_.outputs[output]] = block;
  }

  /// The inputs' padding must be filled.
  void run(std::int64_t count);
  [[nodiscard]] const double* output(std::size_t index) const {
    return places_[code_.outputs[index]];
  }

 private:
  struct Side {
    bool has_rows = true;
    const double* rows = nullptr;  ///< Not 0 for those that it has. Null for all.
    double* room = nullptr;
  };

  // No instruction writes to an input.
  void set(std::size_t place, const double* values) {
    places_[place] = const_cast<double*>(values);
  }
  void open_branch(const Bytecode::Instruction& instruction, int count);
  /// Returns false if both sides have rows.
  bool take_only_side(const Bytecode::Instruction& instruction, int count);

  const Steps& steps_ = best_steps();
  Bytecode code_;
  Blocks blocks_;
  std::vector<double*> places_;
  std::vector<Side> sides_;
  std::vector<Sides> held_;  ///< For each branch on a held input, once it is known.
};

}  // namespace prodstream::detail::formula
