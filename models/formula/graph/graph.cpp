#include "models/formula/graph/graph.hpp"

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <set>

#include "common/fail.hpp"

namespace prodstream::detail::formula {
namespace {

/// In the order of Operation.
constexpr OperationTraits all_traits[] = {
    {"constant", 0, 0},
    {"column", 0, 0},
    {"parameter", 0, 0},
    {"predictor", 0, 0},
    {"variable", 0, 0},
    {"add", 2, 1},
    {"subtract", 2, 1},
    {"multiply", 2, 1},
    {"divide", 2, 5},
    {"negate", 1, 0},
    {"abs", 1, 0},
    {"fma", 3, 1},
    {"sqrt", 1, 10},
    {"floor", 1, 1},
    {"min", 2, 2},
    {"max", 2, 2},
    {"copysign", 2, 1},
    {"less", 2, 1},
    {"less_equal", 2, 1},
    {"equal", 2, 1},
    {"not_equal", 2, 1},
    {"both", 2, 1},
    {"either", 2, 1},
    {"select", 3, 1},
    {"exp", 1, 12},
    {"exp2", 1, 12},
    {"log", 1, 22},
    {"log1p", 1, 30},
    {"pow", 2, 0},
    {"expm1", 1, 0},
    {"log2", 1, 0},
    {"log10", 1, 0},
    {"logaddexp", 2, 0},
    {"sin", 1, 0},
    {"cos", 1, 0},
    {"tan", 1, 0},
    {"arctan", 1, 0},
    {"arctan2", 2, 0},
    {"sinh", 1, 0},
    {"cosh", 1, 0},
    {"tanh", 1, 0},
    {"hypot", 2, 0},
    {"remainder", 2, 0},
    {"sign", 1, 0},
    {"erf", 1, 0},
    {"erfc", 1, 0},
    {"ndtr", 1, 0},
    {"log_ndtr", 1, 0},
    {"expit", 1, 0},
    {"xlogy", 2, 0},
    {"gammaln", 1, 0},
    {"digamma", 1, 0},
    {"frozen", 1, 0},
    {"capped", 2, 0},
    {"integral", 3, 0},
    {"sum_at_steps", 4, 0},
    {"usually", 4, 1},
    {"polynomial", 2, 12},
    {"parabola", 4, 3},
    {"larger", 2, 1},
    {"decay", 2, 13},
    {"one_plus_decay", 2, 11},
    {"exp_with_tail", 2, 13},
    {"log_tail", 2, 20},
    {"near_sin", 1, 17},
    {"near_cos", 1, 19},
    {"reduce_angle", 2, 100},
    {"fmod", 2, 100},
};
static_assert(std::size(all_traits) == static_cast<std::size_t>(Operation::fmod) + 1);

constexpr int deepest_integral = 16;

}  // namespace

const OperationTraits& traits_of(Operation operation) {
  return all_traits[static_cast<std::size_t>(operation)];
}

std::optional<Operation> operation_named(std::string_view name) {
  const auto* found = std::ranges::find(all_traits, name, &OperationTraits::name);
  if (found == std::end(all_traits)) return std::nullopt;
  return static_cast<Operation>(found - std::begin(all_traits));
}

unsigned Graph::dependence_of(const Node& node) const {
  using enum Operation;
  if (node.operation == column) return Dependence::row;
  if (node.operation == parameter) return Dependence::state;
  if (node.operation == predictor) return Dependence::row | Dependence::state;
  if (node.operation == variable) {
    if (node.index() > deepest_integral) fail("integrals may be nested {} deep", deepest_integral);
    return Dependence::first_variable << node.index();
  }
  unsigned all = 0;
  for (std::size_t index = 0; index < node.operands.size(); ++index) {
    const bool is_function = (node.covers_a_range() && index == 0) ||
                             (node.operation == sum_at_steps && index + 1 == node.operands.size());
    const unsigned bound = is_function ? Dependence::first_variable << node.index() : 0;
    all |= nodes_[node.operands[index]].dependence & ~bound;
  }
  if (!node.covers_a_range()) return all;
  if ((all & Dependence::row) != 0) {
    fail("an integral is computed once a state, so its function and limits may not read the data");
  }
  if (all >= Dependence::first_variable) {
    fail("an integral may not depend on the variable of another integral");
  }
  return Dependence::state;
}

NodeId Graph::add(Operation operation, std::vector<NodeId> operands, double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  std::size_t hash = boost::hash_range(operands.begin(), operands.end());
  boost::hash_combine(hash, bits + static_cast<std::uint64_t>(operation));
  for (auto [found, end] = by_hash_.equal_range(hash); found != end; ++found) {
    const Node& known = nodes_[found->second];
    if (known.operation == operation && std::bit_cast<std::uint64_t>(known.number) == bits &&
        known.operands == operands) {
      return found->second;
    }
  }
  Node node{operation, std::move(operands), number};
  node.dependence = dependence_of(node);
  nodes_.push_back(std::move(node));
  return by_hash_.emplace(hash, size() - 1)->second;
}

std::vector<NodeId> Graph::reachable(std::span<const NodeId> roots) const {
  std::set<NodeId> found(roots.begin(), roots.end());
  // Operands come before their node, so this walk meets each that it adds.
  for (auto id = found.rbegin(); id != found.rend(); ++id) {
    const std::vector<NodeId>& operands = nodes_[*id].operands;
    found.insert(operands.begin(), operands.end());
  }
  return {found.begin(), found.end()};
}

std::string Graph::print(std::span<const NodeId> roots) const {
  const std::vector<NodeId> ids = reachable(roots);
  const auto line_of = [&](NodeId id) { return std::ranges::lower_bound(ids, id) - ids.begin(); };
  std::string text;
  for (const NodeId id : ids) {
    const Node& node = nodes_[id];
    text += fmt::format("%{} = {}", line_of(id), traits_of(node.operation).name);
    if (node.operands.empty()) text += fmt::format(" {}", node.number);
    for (const NodeId operand : node.operands) text += fmt::format(" %{}", line_of(operand));
    text += '\n';
  }
  text += "return";
  for (const NodeId root : roots) text += fmt::format(" %{}", line_of(root));
  return text + '\n';
}

}  // namespace prodstream::detail::formula
