#pragma once

#include <set>

#include "models/formula/graph/program.hpp"

namespace prodstream::detail::formula {

/// The arrays of coefficients that any statements of this graph refer to.
std::string declare_polynomials(const Graph& graph);

/// Writes a program as statements of CUDA, on one value or on a tile of them.
class Statements {
 public:
  /// The expression for an input. In a tile, `i` counts its values.
  using Input = std::function<std::string(const Step& step)>;
  /// The expression for fast::inverse() of a uniform input.
  using Inverse = std::function<std::string(NodeId id)>;
  /// Where an output goes, as soon as it is known. That frees its register.
  using Output = std::function<std::string(std::size_t number)>;

  /// On one value, of any size.
  static Statements full_range(const Graph& graph, const Program& program, const Input& input,
                               const Output& output = {});
  /// On a tile of ordinary values. The statements set `out_of_range` if a value is not ordinary,
  /// and their results then do not count. The program has no rare sides. The tests of `usually` in
  /// `checked_later` are left to the caller.
  static Statements fast(const Graph& graph, const Program& program, const Input& input,
                         const std::set<NodeId>& checked_later);
  /// The same, for a warp whose threads have different rows, and so mostly need both sides of a
  /// choice. All threads compute a side, unless it is costly and none of them needs it.
  static Statements fast_on_mixed_rows(const Graph& graph, const Program& program,
                                       const Input& input, const Inverse& inverse,
                                       const Output& output);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The expression for a node's value, after the statements.
  [[nodiscard]] std::string value(NodeId id) const;

 private:
  Statements(const Graph& graph, const Program& program, bool fast)
      : graph_(graph), program_(program), fast_(fast) {}

  [[nodiscard]] bool has_mixed_rows() const { return inverse_ != nullptr; }

  void write(const Input& input, const Output& output);
  [[nodiscard]] std::string_view extent() const { return fast_ ? "[layout.tile]" : ""; }
  [[nodiscard]] std::string name(char kind, int number) const;
  [[nodiscard]] std::string branch_opening(const Step& step) const;
  [[nodiscard]] std::string expression(NodeId id) const;
  [[nodiscard]] std::string fast_quotient(const Node& node) const;
  [[nodiscard]] std::string is_inside(NodeId test, double limit) const;
  [[nodiscard]] int outermost(int side) const;
  void add(int side, const std::string& statement);
  void add_node(const Step& step, const Input& input);
  bool add_to_open_side(const Step& step);
  void close_loop();
  [[nodiscard]] std::string loop_for_mixed_rows() const;

  const Graph& graph_;
  const Program& program_;
  bool fast_;
  std::set<NodeId> checked_later_;
  Inverse inverse_;
  std::set<NodeId> inputs_;
  /// Values are numbered in the order of the steps, so equal formulas have equal text.
  std::map<NodeId, int> numbers_;
  std::string text_;
  std::string body_;
  std::string loop_;  ///< What is not yet in the body.
  int loop_cost_ = 0;
  int open_side_ = 0;   ///< The outermost side of that.
  int inner_side_ = 0;  ///< The side of its last statement.
};

}  // namespace prodstream::detail::formula
