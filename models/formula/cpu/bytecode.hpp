#pragma once

// A program as calls of the CPU's loops. Its values live in a few blocks, which are used again.

#include "models/formula/cpu/steps.hpp"
#include "models/formula/graph/program.hpp"

namespace prodstream::detail::formula {

/// Operands are numbered places. The varying inputs come first, then the uniform ones, and then
/// constants and blocks as they are needed.
struct Bytecode {
  enum class Kind : std::uint8_t {
    loop,
    fill,    ///< Spreads the first operand, which is one number, over a block.
    choice,  ///< A loop that is only a copy, or nothing, if all rows are on one side of the branch.
    branch,  ///< Finds which of its sides have rows.
  };

  struct Instruction {
    Kind kind;
    int side;
    Loop* loop = nullptr;
    std::array<int, 4> operands{};
    int result = 0;
    int branch = 0;
    int end_of_side = 0;  ///< The next instruction that is not for this side's rows alone.
  };

  struct Place {
    bool is_block;
    std::vector<double> numbers = {};  ///< A constant, or a polynomial's table.
  };

  Bytecode(const Graph& graph, const Program& program, const Steps& steps);

  std::vector<Instruction> instructions;
  std::vector<Place> places;
  std::vector<int> outputs;  ///< Each is a block.
  std::vector<Branch> branches;
  std::vector<bool> tests_rows_alone;  ///< For each branch.
  std::vector<bool> holds_branch;      ///< For each side.
  int varying;
  int uniform;
};

}  // namespace prodstream::detail::formula
