#include "models/formula/graph/exponentials.hpp"

#include <algorithm>
#include <numbers>

#include "models/formula/graph/exponents.hpp"

namespace prodstream::detail::formula {
namespace {

/// A share's logarithm takes no division, and keeps its digits where the share is near 1.
Real log_of_mantissa(Real mantissa) {
  const std::vector<Real> operands = operands_of(mantissa);
  if (!is(Operation::divide, mantissa) || !is_constant(operands[0], 1) ||
      !is(Operation::one_plus_decay, operands[1])) {
    return log(mantissa);
  }
  const std::vector<Real> exponents = operands_of(operands[1]);
  return -log1p(decay(exponents[0], exponents[1]));
}

/// The logarithm of `expit` or `ndtr`, which never underflows.
std::optional<Real> log_of_sigmoid(Real share) {
  if (is(Operation::ndtr, share)) return log_ndtr(operands_of(share)[0]);
  if (!is(Operation::expit, share)) return std::nullopt;
  const Real x = operands_of(share)[0];
  return min(x, 0) - log1p(exp(-abs(x)));
}

std::optional<Real> with_safe_sigmoid(Real value) {
  const std::vector<Real> operands = operands_of(value);
  if (is(Operation::subtract, value) && is_constant(operands[0], 1)) return mirrored(operands[1]);
  if (is(Operation::log, value)) return log_of_sigmoid(operands[0]);
  if (!is(Operation::log1p, value) || !is(Operation::negate, operands[0])) return std::nullopt;
  const std::optional<Real> rest = mirrored(operands_of(operands[0])[0]);
  return rest ? log_of_sigmoid(*rest) : std::nullopt;
}

}  // namespace

std::optional<Real> mirrored(Real share) {
  if (is(Operation::expit, share)) return expit(-operands_of(share)[0]);
  if (is(Operation::ndtr, share)) return ndtr(-operands_of(share)[0]);
  return std::nullopt;
}

Exponential Exponentials::split(Real factor) {
  if (!fast_.holds_exponential(factor)) return {factor};
  const Exponential fast = fast_.split(factor);
  const Exponential general = general_.split(factor);
  return {usually(fast.exponent, fast_limit, fast.mantissa, general.mantissa),
          usually(fast.exponent, fast_limit, fast.exponent, general.exponent)};
}

Real Exponentials::safe_log(Real density) {
  const auto log_of = [](const Exponential& parts) {
    return is_constant(parts.mantissa, 1) ? parts.exponent
                                          : log_of_mantissa(parts.mantissa) + parts.exponent;
  };
  const Exponential fast = fast_.split_for_log(density);
  return usually(fast.exponent, fast_limit, log_of(fast), log_of(general_.split(density)));
}

/// log(1 - share), if that is a / (a + b), as a logistic function is. It is the log of b's share.
std::optional<Real> Exponentials::log_of_other_share(Real share, Real as_written) {
  if (!is(Operation::divide, share) || !is(Operation::add, operands_of(share)[1]))
    return std::nullopt;
  const Node& sum = node_of(operands_of(share)[1]);
  const auto own = std::ranges::find(sum.operands, node_of(share).operands[0]);
  if (own == sum.operands.end() || !fast_.holds_exponential(operands_of(share)[1]))
    return std::nullopt;
  const auto [mantissa, exponent] = fast_.split(operands_of(share)[1]);
  if (!is(Operation::one_plus_decay, mantissa)) return std::nullopt;
  const Real other = operands_of(mantissa)[own == sum.operands.begin() ? 1 : 0];
  return usually(other + exponent, fast_limit, log_of_mantissa(1 / mantissa) + (other - exponent),
                 as_written);
}

Real Exponentials::with_safe_log(Real value) {
  if (const std::optional<Real> safe = with_safe_sigmoid(value)) return *safe;
  const std::vector<Real> operands = operands_of(value);
  const bool of_one_less = is(Operation::log1p, value)
                               ? is(Operation::negate, operands[0])
                               : is(Operation::log, value) &&
                                     is(Operation::subtract, operands[0]) &&
                                     is_constant(operands_of(operands[0])[0], 1);
  if (of_one_less) {
    if (const auto other = log_of_other_share(operands_of(operands[0]).back(), value))
      return *other;
  }
  if (is(Operation::log1p, value)) {
    const std::optional<Real> square = shortened_square(operands[0]);
    if (square) return usually(*square, fast_limit, log1p(*square), value);
  }
  if (operands.size() != 1 || !fast_.holds_exponential(operands[0])) return value;
  switch (node_of(value).operation) {
    case Operation::log:
      return safe_log(operands[0]);
    case Operation::log2:
      return safe_log(operands[0]) * std::numbers::log2e;
    case Operation::log10:
      return safe_log(operands[0]) * std::numbers::log10e;
    case Operation::log1p: {
      if (node_of(operands[0]).operation != Operation::exp) return value;
      const Real x = operands_of(operands[0])[0];
      return max(x, 0) + log1p(exp(-abs(x)));
    }
    default:
      return value;
  }
}

Real Exponentials::loosened(Real term, int depth) {
  const Operation operation = node_of(term).operation;
  std::vector<Real> operands = operands_of(term);
  const bool sum = operation == Operation::add || operation == Operation::subtract ||
                   operation == Operation::negate || operation == Operation::select;
  if (depth > 8 || (!sum && operation != Operation::logaddexp)) return term;
  for (Real& operand : operands) operand = loosened(operand, depth + 1);
  if (sum) return Recording::current().add(operation, operands);
  return log(exp(operands[0]) + exp(operands[1]));
}

}  // namespace prodstream::detail::formula
