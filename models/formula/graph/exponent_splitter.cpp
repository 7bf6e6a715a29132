#include "models/formula/graph/exponent_splitter.hpp"

#include <cmath>

#include "models/formula/graph/exponents.hpp"

namespace prodstream::detail::formula {
namespace {

/// The fast way's exponent for a term of 0. An infinite one would keep a GPU off its fast path.
constexpr double exponent_of_zero = -0x1p990;

Real minus(Real a, Real b) { return is_constant(b, 0) ? a : is_constant(a, 0) ? -b : a - b; }
Real times(Real factor, Real exponent) { return is_constant(exponent, 0) ? 0 : factor * exponent; }

Real whole_exponent(Real exponent, Real offset, bool fast) {
  return fast ? shortened_exponent(exponent, offset) : plus(exponent, offset);
}

}  // namespace

bool ExponentSplitter::holds_exponential(Real value) {
  const NodeId wanted = id_of(value);
  const Graph& graph = Recording::current().graph();
  while (std::ssize(holds_) <= wanted) {
    const Node& node = graph[static_cast<NodeId>(holds_.size())];
    const auto holds = [&](int operand) -> bool { return holds_[node.operands[operand]]; };
    switch (node.operation) {
      case Operation::exp:
        holds_.push_back(true);
        break;
      case Operation::negate:
      case Operation::sqrt:
        holds_.push_back(holds(0));
        break;
      case Operation::add:
      case Operation::multiply:
      case Operation::divide:
        holds_.push_back(holds(0) || holds(1));
        break;
      // A residual such as y - a * exp(-b * t) is no density, and would only lose digits.
      case Operation::subtract:
        holds_.push_back(holds(0) && holds(1));
        break;
      case Operation::select:
        holds_.push_back(holds(1) || holds(2));
        break;
      default:
        holds_.push_back(false);
    }
  }
  return holds_[wanted];
}

/// What is computed once a state may as well take the general way.
bool ExponentSplitter::is_fast_for(Real value) const {
  return way_ == Way::fast && !is_once_a_state(value);
}

/// The operands whose forms make up this one.
std::vector<ExponentSplitter::Place> ExponentSplitter::parts_of(Place place) {
  const auto [id, in_sum] = place;
  const Node& node = node_of(value_of(id));
  const std::vector<NodeId>& ids = node.operands;
  const bool holds = holds_exponential(value_of(id));
  switch (node.operation) {
    case Operation::negate:
      return {{ids[0], in_sum}};
    case Operation::multiply:
    case Operation::divide:
      return {{ids[0], in_sum}, {ids[1], in_sum}};
    case Operation::sqrt:
      if (holds) return {{ids[0], in_sum}};
      break;
    case Operation::add:
    case Operation::subtract:
      if (holds) return {{ids[0], true}, {ids[1], true}};
      break;
    case Operation::select:
      if (holds) return {{ids[1], in_sum}, {ids[2], in_sum}};
      break;
    default:
      break;
  }
  return {};
}

ExponentSplitter::Form ExponentSplitter::form_of(Real value) {
  const Place root{id_of(value), false};
  // Without recursion, since a long sum is a deep graph.
  for (std::vector pending{root}; !pending.empty();) {
    const Place place = pending.back();
    const std::vector<Place> wanted = parts_of(place);
    std::vector<Form> parts;
    for (const Place& part : wanted) {
      const auto found = forms_.find(part);
      if (found != forms_.end()) parts.push_back(found->second);
      if (found == forms_.end()) pending.push_back(part);
    }
    if (parts.size() < wanted.size()) continue;
    pending.pop_back();
    if (forms_.contains(place)) continue;
    Form form = combine(place, parts);
    if (is_once_a_state(form.exponent)) {
      form.offset = plus(form.exponent, form.offset);
      form.exponent = 0;
    }
    if (!is_constant(form.mantissa) && is_once_a_state(form.mantissa)) {
      form = {form.coefficient * form.mantissa, 1, form.exponent, form.offset};
    }
    forms_[place] = form;
  }
  return forms_.at(root);
}

ExponentSplitter::Form ExponentSplitter::combine(Place place, const std::vector<Form>& parts) {
  const Real value = value_of(place.first);
  const Operation operation = node_of(value).operation;
  if (operation == Operation::exp) return {.exponent = operands_of(value)[0]};
  if (operation == Operation::pow) return power_of(value);
  if (is_constant(value) && value.constant < 0) return {-value, -1, 0, 0, false};
  if (parts.empty() && is_once_a_state(value)) return {.coefficient = value};
  if (parts.empty()) return {.mantissa = value, .positive = false};

  const bool fast = is_fast_for(value);
  Form a = parts.front();
  Form b = parts.back();
  switch (operation) {
    case Operation::negate:
      return {a.coefficient, -a.mantissa, a.exponent, a.offset, false};
    case Operation::multiply:
      return {a.coefficient * b.coefficient, a.mantissa * b.mantissa, plus(a.exponent, b.exponent),
              plus(a.offset, b.offset), a.positive && b.positive};
    case Operation::divide:
      // The fast way's two stand-ins for the exponent of 0 must not cancel.
      if (fast && !is_constant(a.exponent) && !is_constant(b.exponent))
        b.exponent = usually(b.exponent, fast_limit, b.exponent, NAN);
      return {a.coefficient / b.coefficient, a.mantissa / b.mantissa, minus(a.exponent, b.exponent),
              minus(a.offset, b.offset), a.positive && b.positive};
    case Operation::sqrt:
      return {1, sqrt(a.coefficient * a.mantissa), times(0.5, a.exponent), times(0.5, a.offset),
              false};
    case Operation::subtract:
      b.mantissa = -b.mantissa;
      b.positive = false;
      [[fallthrough]];
    case Operation::add:
      return sum_of(aligned(a, fast), aligned(b, fast), fast);
    default:
      break;
  }
  for (Form* side : {&a, &b}) {
    *side = place.second ? aligned(*side, fast)
                         : Form{1, side->coefficient * side->mantissa,
                                whole_exponent(side->exponent, side->offset, fast), 0, false};
  }
  const Condition condition{operands_of(value)[0]};
  return {1, select(condition, a.mantissa, b.mantissa), select(condition, a.exponent, b.exponent),
          0, a.positive && b.positive};
}

/// A power beside an exponential is a tail, such as the Crystal Ball's. Its parts may overflow.
ExponentSplitter::Form ExponentSplitter::power_of(Real value) const {
  const std::vector<Real> operands = operands_of(value);
  const Real exponent = operands[1] * log(operands[0]);
  if (is_fast_for(value)) return {.exponent = exponent};
  const Condition extreme = abs(exponent) > 300 && abs(exponent) < HUGE_VAL;
  return {1, select(extreme, 1, value), select(extreme, exponent, 0), 0, false};
}

/// Moves the coefficient into the exponent, which then tells which of two terms is the larger.
ExponentSplitter::Form ExponentSplitter::aligned(const Form& form, bool fast) {
  const Real coefficient = form.coefficient;
  if (is_constant(coefficient, 1)) {
    return {1, form.mantissa, whole_exponent(form.exponent, form.offset, fast), 0, form.positive};
  }
  const Real logarithm = fast ? max(log(coefficient), exponent_of_zero) : log(abs(coefficient));
  const Real sign = fast ? 1 : select(coefficient < 0, -1, 1);
  return {1, sign * form.mantissa,
          whole_exponent(form.exponent, plus(form.offset, logarithm), fast), 0,
          form.positive && is_constant(sign, 1)};
}

/// Both are aligned.
ExponentSplitter::Form ExponentSplitter::sum_of(const Form& a, const Form& b, bool fast) {
  if (is_constant(a.mantissa, 1) && is_constant(b.mantissa, 1)) {
    return {1, one_plus_decay(a.exponent, b.exponent), larger(a.exponent, b.exponent)};
  }
  // A term of 0 must not drown the other.
  const auto exponent_of = [&](const Form& term) {
    if (term.positive) return term.exponent;
    return select(term.mantissa == 0, fast ? fma(term.exponent, 0, exponent_of_zero) : -HUGE_VAL,
                  term.exponent);
  };
  const Real x = exponent_of(a);
  const Real y = exponent_of(b);
  const Real major = select(x < y, b.mantissa, a.mantissa);
  const Real minor = select(x < y, a.mantissa, b.mantissa);
  return {1, fma(minor, decay(x, y), major), larger(x, y), 0, a.positive && b.positive};
}

Exponential ExponentSplitter::split(Real value) {
  const Form form = form_of(value);
  return {form.coefficient * form.mantissa,
          whole_exponent(form.exponent, form.offset, is_fast_for(value))};
}

Exponential ExponentSplitter::split_for_log(Real value) {
  if (!is_fast_for(value)) return split(value);
  const Form form = aligned(form_of(value), true);
  return {form.mantissa, form.exponent};
}

}  // namespace prodstream::detail::formula
