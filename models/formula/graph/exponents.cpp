#include "models/formula/graph/exponents.hpp"

#include <cmath>

namespace prodstream::detail::formula {
namespace {

/// Shared operands could make a deeper search take very long.
constexpr int deepest = 6;

/// scale * the factors, where the scale is a state's.
struct Term {
  Real scale = 1;
  std::vector<Real> factors;
  int scales = 0;  ///< How many multiplications and divisions the scale has taken.

  void multiply(Real value, int depth) {
    const Operation operation = node_of(value).operation;
    const std::vector<Real> operands = operands_of(value);
    if (is_once_a_state(value)) {
      scale *= value;
      ++scales;
    } else if (depth < deepest && operation == Operation::negate) {
      scale = -scale;
      multiply(operands[0], depth + 1);
    } else if (depth < deepest && operation == Operation::multiply) {
      for (const Real operand : operands) multiply(operand, depth + 1);
    } else if (depth < deepest && operation == Operation::divide && is_once_a_state(operands[1])) {
      multiply(operands[0], depth + 1);
      scale /= operands[1];
      scales += 2;
    } else {
      factors.push_back(value);
    }
  }

  [[nodiscard]] Real checked_scale() const {
    if (scales < 2) return scale;
    return select(abs(scale) > 0x1p-900 && abs(scale) < 0x1p900, scale, NAN);
  }
};

Real shortened(Real value, int depth);

/// sign * value + addend.
Real add_term(double sign, Real value, Real addend, int depth) {
  Term term{.scale = sign};
  term.multiply(value, 0);
  const Real scale = term.checked_scale();
  if (term.factors.empty()) return plus(scale, addend);
  const Real last = term.factors.back();
  term.factors.pop_back();
  if (term.factors.empty() && is_constant(scale) && std::fabs(scale.constant) == 1) {
    const Real inner = shortened(last, depth + 1);
    return scale.constant == 1 ? plus(inner, addend) : addend - inner;
  }
  const bool square = term.factors.size() == 1 && id_of(term.factors[0]) == id_of(last);
  if (square && node_of(last).operation == Operation::subtract && is_once_a_state(addend)) {
    const std::vector<Real> sides = operands_of(last);
    if (is_once_a_state(sides[1])) return parabola(sides[0], sides[1], scale, addend);
    if (is_once_a_state(sides[0])) return parabola(sides[1], sides[0], scale, addend);
  }
  Real others = scale;
  for (const Real factor : term.factors) others *= factor;
  return is_constant(addend, 0) ? others * last : fma(others, last, addend);
}

/// Shortens each term, if `value` is a sum.
Real shortened(Real value, int depth) {
  const Operation operation = node_of(value).operation;
  const bool sum = operation == Operation::add || operation == Operation::subtract;
  if (!sum || depth >= deepest) return value;
  const std::vector<Real> terms = operands_of(value);
  const double sign = operation == Operation::add ? 1 : -1;
  if (is_once_a_state(terms[1])) return add_term(1, terms[0], sign * terms[1], depth);
  const Real first = is_once_a_state(terms[0]) ? terms[0] : add_term(1, terms[0], 0, depth);
  return add_term(sign, terms[1], first, depth);
}

}  // namespace

Real plus(Real a, Real b) { return is_constant(a, 0) ? b : is_constant(b, 0) ? a : a + b; }

Real shortened_exponent(Real exponent, Real offset) { return add_term(1, exponent, offset, 0); }

std::optional<Real> shortened_square(Real value) {
  Term term;
  term.multiply(value, 0);
  const std::vector<Real>& factors = term.factors;
  if (term.scales < 2 || factors.size() != 2 || id_of(factors[0]) != id_of(factors[1]))
    return std::nullopt;
  return select(term.scale > 0, term.checked_scale(), NAN) * factors[0] * factors[0];
}

}  // namespace prodstream::detail::formula
