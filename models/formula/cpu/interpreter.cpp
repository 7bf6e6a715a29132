#include "models/formula/cpu/interpreter.hpp"

#include <cmath>

namespace prodstream::detail::formula {

Interpreter::Interpreter(const Graph& graph, const Program& program)
    : code_(graph, program, steps_),
      blocks_(std::ranges::count(code_.places, true, &Bytecode::Place::is_block) - code_.varying +
              std::ranges::count(code_.holds_branch, true)),
      places_(code_.places.size() + 1),
      sides_(code_.holds_branch.size()) {
  int used = 0;
  for (std::size_t index = code_.varying; index < code_.places.size(); ++index) {
    Bytecode::Place& place = code_.places[index];
    places_[index] = place.is_block ? blocks_[used++] : place.numbers.data();
  }
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    if (code_.holds_branch[side]) sides_[side].room = blocks_[used++];
  }
}

void Interpreter::open_branch(const Bytecode::Instruction& instruction, int count) {
  const double limit = code_.branches[instruction.branch].limit;
  const double* const test = places_[instruction.operands[0]];
  const double* const rows = sides_[instruction.side].rows;
  const bool held = !held_.empty() && rows == nullptr && code_.tests_rows_alone[instruction.branch];
  Sides found = held ? held_[instruction.branch] : no_side;
  if (!code_.places[instruction.operands[0]].is_block)
    found = std::fabs(*test) < limit ? inside_only : outside_only;
  if (found == no_side) found = steps_.survey(test, limit, rows, count);
  if (held) held_[instruction.branch] = found;
  for (const bool inside : {true, false}) {
    Side& side =
        sides_[inside ? Branch::inside(instruction.branch) : Branch::outside(instruction.branch)];
    side.has_rows = (found & (inside ? inside_only : outside_only)) != 0;
    side.rows = rows;
    if (found != both_sides || side.room == nullptr) continue;
    steps_.mark(test, limit, rows, inside, side.room, count);
    side.rows = side.room;
  }
}

bool Interpreter::take_only_side(const Bytecode::Instruction& instruction, int count) {
  const bool inside = sides_[Branch::inside(instruction.branch)].has_rows;
  if (inside && sides_[Branch::outside(instruction.branch)].has_rows) return false;
  const int from = instruction.operands[inside ? 1 : 2];
  if (from == instruction.result) return true;
  if (code_.places[from].is_block) {
    std::copy_n(places_[from], count, places_[instruction.result]);
  } else {
    steps_.fill(*places_[from], places_[instruction.result], count);
  }
  return true;
}

void Interpreter::run(std::int64_t count) {
  const int size = padded(count);
  const Bytecode::Instruction* const first = code_.instructions.data();
  const Bytecode::Instruction* const end = first + code_.instructions.size();
  // A branch that is skipped does not open, so it must not leave the last block's answer.
  for (std::size_t side = 1; side < sides_.size(); ++side) sides_[side].has_rows = false;
  for (const Bytecode::Instruction* next = first; next != end;) {
    const Bytecode::Instruction& instruction = *next++;
    if (!sides_[instruction.side].has_rows) {
      next = first + instruction.end_of_side;
      continue;
    }
    const auto& [a, b, c, d] = instruction.operands;
    switch (instruction.kind) {
      case Bytecode::Kind::branch:
        open_branch(instruction, size);
        break;
      case Bytecode::Kind::fill:
        steps_.fill(*places_[a], places_[instruction.result], size);
        break;
      case Bytecode::Kind::choice:
        if (take_only_side(instruction, size)) break;
        [[fallthrough]];
      case Bytecode::Kind::loop:
        instruction.loop(places_[a], places_[b], places_[c], places_[d],
                         places_[instruction.result], size);
    }
  }
}

}  // namespace prodstream::detail::formula
