#include "models/formula/gpu/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace prodstream::detail::formula {
namespace {

/// In the units of Program::cost. A branch keeps the compiler from mixing the steps on its two
/// sides, and those would hide each other's latency.
constexpr int cost_worth_a_vote = 32;

std::string literal(double value) {
  if (std::isfinite(value)) return fmt::format("({:#.17g})", value);
  return fmt::format("scalar::as_real({:#x}ULL)", std::bit_cast<std::uint64_t>(value));
}

std::string terms_of(const Graph& graph, const Node& polynomial) {
  std::string text;
  for (const NodeId term : polynomial.operands | std::views::drop(1))
    text += literal(graph[term].number) + ", ";
  return text;
}

/// The operations for which a GPU has a quicker way on ordinary numbers.
bool has_fast_way(const Node& node) {
  using enum Operation;
  constexpr Operation all[] = {exp, exp2, exp_with_tail, log, log1p, log_tail, larger};
  return std::ranges::count(all, node.operation) > 0;
}

}  // namespace

std::string declare_polynomials(const Graph& graph) {
  std::set<std::string> all;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].operation == Operation::polynomial) all.insert(terms_of(graph, graph[id]));
  }
  std::string text;
  for (const std::string& terms : all)
    text += fmt::format("PRODSTREAM_SERIES terms{}[] = {{{}}};\n", std::hash<std::string>()(terms),
                        terms);
  return text;
}

Statements Statements::full_range(const Graph& graph, const Program& program, const Input& input,
                                  const Output& output) {
  Statements statements(graph, program, false);
  statements.write(input, output);
  return statements;
}

Statements Statements::fast(const Graph& graph, const Program& program, const Input& input,
                            const std::set<NodeId>& checked_later) {
  Statements statements(graph, program, true);
  statements.checked_later_ = checked_later;
  statements.write(input, {});
  return statements;
}

Statements Statements::fast_on_mixed_rows(const Graph& graph, const Program& program,
                                          const Input& input, const Inverse& inverse,
                                          const Output& output) {
  Statements statements(graph, program, true);
  statements.inverse_ = inverse;
  statements.write(input, output);
  return statements;
}

std::string Statements::name(char kind, int number) const {
  return fmt::format("{}{}{}", kind, number, fast_ ? "[i]" : "");
}

std::string Statements::value(NodeId id) const {
  if (graph_[id].operation == Operation::constant) return literal(graph_[id].number);
  return name('v', numbers_.at(id));
}

std::string Statements::is_inside(NodeId test, double limit) const {
  // The compiler drops the side that the usual value rules out.
  if (const Node& node = graph_[test]; fast_ && !inputs_.contains(test) &&
                                       node.operation == Operation::usually &&
                                       graph_[node.operands[1]].operation == Operation::constant) {
    return std::fabs(graph_[node.operands[1]].number) < limit ? "true" : "false";
  }
  // Only a select has this limit, and its test is 1 or 0.
  if (limit == 0.5 && inputs_.contains(test)) return fmt::format("!math::holds({})", value(test));
  if (limit == 0.5) return fmt::format("({} == 0)", value(test));
  return fmt::format("(fabs({}) < {})", value(test), literal(limit));
}

std::string Statements::expression(NodeId id) const {
  const Node& node = graph_[id];
  if (const std::optional<Choice> choice = choice_of(graph_, id)) {
    if (!fast_ || node.operation == Operation::select) {
      return fmt::format("{} ? {} : {}", is_inside(choice->test, choice->limit),
                         value(choice->inside), value(choice->outside));
    }
    if (checked_later_.contains(choice->test)) return value(choice->inside);
    return fmt::format("fast::usually({}, {}, {}, out_of_range)", value(choice->test),
                       literal(std::min(choice->limit, 0x1p1000)), value(choice->inside));
  }
  if (node.operation == Operation::polynomial) {
    return fmt::format("math::horner({}, terms{})", value(node.operands[0]),
                       std::hash<std::string>()(terms_of(graph_, node)));
  }
  if (fast_ && node.operation == Operation::divide && graph_[node.operands[1]].is_once_a_state())
    return fast_quotient(node);
  std::string operands;
  for (const NodeId operand : node.operands)
    operands += (operands.empty() ? "" : ", ") + value(operand);
  const std::string_view function = traits_of(node.operation).name;
  if (fast_ && has_fast_way(node))
    return fmt::format("fast::{}({}, out_of_range)", function, operands);
  return fmt::format("math::{}({})", function, operands);
}

/// Only a state's reciprocal is computed once for many rows.
std::string Statements::fast_quotient(const Node& node) const {
  const NodeId divisor = node.operands[1];
  return fmt::format("fast::divide({}, {}, {}, out_of_range)", value(node.operands[0]),
                     value(divisor),
                     has_mixed_rows() && inputs_.contains(divisor)
                         ? inverse_(divisor)
                         : fmt::format("fast::inverse({})", value(divisor)));
}

std::string Statements::branch_opening(const Step& step) const {
  const Branch& branch = program_.branches[step.branch];
  if (has_mixed_rows() && step.side != 0) {
    return fmt::format("{0} = {3} & {2}; {1} = {3} & !{2}; ",
                       name('s', Branch::inside(step.branch)),
                       name('s', Branch::outside(step.branch)),
                       is_inside(branch.test, branch.limit), name('s', step.side));
  }
  return fmt::format("{0} = {2}; {1} = !{0}; ", name('s', Branch::inside(step.branch)),
                     name('s', Branch::outside(step.branch)), is_inside(branch.test, branch.limit));
}

/// With mixed rows, each side stands by itself.
int Statements::outermost(int side) const {
  while (!has_mixed_rows() && side != 0 &&
         program_.branches[Branch::of_side(side)].parent_side != 0) {
    side = program_.branches[Branch::of_side(side)].parent_side;
  }
  return side;
}

/// Steps that follow each other within one outermost side share a loop over the tile, which a tile
/// without such rows skips.
void Statements::add(int side, const std::string& statement) {
  if (outermost(side) != open_side_ || side == 0) close_loop();
  open_side_ = outermost(side);
  if (has_mixed_rows()) side = 0;
  if (side != inner_side_ && inner_side_ != 0) loop_ += "} ";
  if (side != inner_side_ && side != 0) loop_ += fmt::format("if ({}) {{ ", name('s', side));
  inner_side_ = side;
  loop_ += statement;
}

void Statements::close_loop() {
  if (loop_.empty()) return;
  if (inner_side_ != 0) loop_ += "} ";
  if (has_mixed_rows() && open_side_ != 0) {
    body_ += loop_for_mixed_rows();
  } else {
    if (fast_ && open_side_ != 0) body_ += fmt::format("if (any_of(s{})) ", open_side_);
    body_ += fmt::format("{{ {}{{ {}}} }}\n", fast_ ? "PRODSTREAM_EACH " : "", loop_);
  }
  loop_.clear();
  inner_side_ = loop_cost_ = 0;
}

/// Only the side's own rows may set `out_of_range`.
std::string Statements::loop_for_mixed_rows() const {
  const std::string vote = fmt::format("if (any_in_warp(s{})) ", open_side_);
  return fmt::format(
      "{}{{ PRODSTREAM_EACH {{ bool& of_tile = out_of_range; {{ bool out_of_range = false; "
      "{}of_tile |= s{}[i] & out_of_range; }} }} }}\n",
      loop_cost_ >= cost_worth_a_vote ? vote : "", loop_, open_side_);
}

/// A choice that follows one of its outermost sides is made there, and costs the other rows
/// nothing.
bool Statements::add_to_open_side(const Step& step) {
  if (has_mixed_rows() || step.branch < 0 || step.side != 0 || open_side_ == 0 ||
      Branch::of_side(open_side_) != step.branch)
    return false;
  const std::optional<Choice> choice = choice_of(graph_, step.node);
  if (!choice) return false;
  const bool inside = open_side_ == Branch::inside(step.branch);
  body_ += fmt::format("{}{} = {};\n", fast_ ? "PRODSTREAM_EACH " : "", value(step.node),
                       value(inside ? choice->outside : choice->inside));
  add(open_side_,
      fmt::format("{} = {}; ", value(step.node), value(inside ? choice->inside : choice->outside)));
  return true;
}

void Statements::add_node(const Step& step, const Input& input) {
  const int number = static_cast<int>(numbers_.size());
  numbers_[step.node] = number;
  text_ += fmt::format("double v{}{} = {{}};\n", number, extent());
  if (add_to_open_side(step)) return;
  add(step.side, fmt::format("{} = {}; ", value(step.node),
                             inputs_.contains(step.node) ? input(step) : expression(step.node)));
  if (!inputs_.contains(step.node)) loop_cost_ += traits_of(graph_[step.node].operation).cost;
}

void Statements::write(const Input& input, const Output& output) {
  inputs_.insert(program_.varying.begin(), program_.varying.end());
  inputs_.insert(program_.uniform.begin(), program_.uniform.end());
  std::multimap<NodeId, std::size_t> output_numbers;
  for (std::size_t number = 0; output && number < program_.outputs.size(); ++number)
    output_numbers.emplace(program_.outputs[number], number);
  for (const Step& step : program_.steps) {
    if (step.node == Step::opens_branch) {
      text_ += fmt::format("bool s{0}{2} = {{}}, s{1}{2} = {{}};\n", Branch::inside(step.branch),
                           Branch::outside(step.branch), extent());
      add(step.side, branch_opening(step));
    } else if (graph_[step.node].operation != Operation::constant) {
      add_node(step, input);
    }
    for (auto [next, end] = output_numbers.equal_range(step.node); next != end; ++next)
      add(0, fmt::format("{} = {}; ", output(next->second), value(step.node)));
  }
  close_loop();
  text_ += body_;
}

}  // namespace prodstream::detail::formula
