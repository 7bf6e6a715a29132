#include "models/formula/graph/log_form.hpp"

#include <cmath>
#include <numbers>

#include "common/fail.hpp"
#include "models/formula/graph/exponent_splitter.hpp"
#include "models/formula/graph/exponentials.hpp"
#include "models/formula/graph/exponents.hpp"
#include "models/formula/graph/slopes.hpp"

namespace prodstream::detail::formula {
namespace {

using Is = Operation;
constexpr int deepest_density = 1000;
/// Only a term whose coefficient is about 0 gets here, and 0 times infinity would be NaN.
constexpr double largest_exponent = 690;

/// The same condition. A GPU's fast path leaves out what only the other rows need.
Condition usually_true(Condition condition) { return {usually((!condition).truth, 1, 1, 0)}; }

/// 1 - share, where that can be had without cancelling.
std::optional<Real> complement(Real share) {
  const std::vector<Real> all = operands_of(share);
  if (const std::optional<Real> rest = mirrored(share)) return rest;
  if (!is(Is::divide, share) || !is(Is::add, all[1])) return std::nullopt;
  const std::vector<Real> terms = operands_of(all[1]);
  for (const int own : {0, 1}) {
    if (id_of(terms[own]) == id_of(all[0])) return terms[1 - own] / all[1];
  }
  return std::nullopt;
}

/// a / (1 + e^x) as a logistic function, whose derivatives never overflow.
std::optional<Real> as_logistic(Real numerator, Real divisor) {
  if (!is(Is::add, divisor)) return std::nullopt;
  const std::vector<Real> terms = operands_of(divisor);
  for (const int one : {0, 1}) {
    const Real odds = terms[1 - one];
    if (!is_constant(terms[one], 1) || !is(Is::exp, odds)) continue;
    const Real x = operands_of(odds)[0];
    return id_of(numerator) == id_of(odds) ? expit(x) : numerator * expit(-x);
  }
  return std::nullopt;
}

class LogForm {
 public:
  /// A rule for a Rewriter.
  Real rewritten(Real value) {
    const std::vector<Real> all = operands_of(value);
    switch (node_of(value).operation) {
      case Is::divide:
        return as_logistic(all[0], all[1]).value_or(value);
      case Is::subtract:
        return is_constant(all[0], 1) ? complement(all[1]).value_or(value) : value;
      case Is::log:
        return log_of_positive(all[0]);
      case Is::log2:
        return log_size(all[0], 0) * std::numbers::log2e;
      case Is::log10:
        return log_size(all[0], 0) * std::numbers::log10e;
      case Is::log1p:
        if (is(Is::exp, all[0])) return logaddexp(0, operands_of(all[0])[0]);
        if (!is(Is::negate, all[0])) return value;
        if (const auto rest = complement(operands_of(all[0])[0])) return log_size(*rest, 0);
        return value;
      default:
        return value;
    }
  }

 private:
  /// Keeps shared operands from being worked out twice.
  template <class Make>
  Real once(NodeId value, NodeId shift, int depth, Make make) {
    if (depth > deepest_density)
      fail("a density may be nested {} operations deep", deepest_density);
    if (const auto found = known_.find({value, shift}); found != known_.end()) return found->second;
    const Real made = make();
    return known_[{value, shift}] = made;
  }

  /// log(abs(value)).
  Real log_size(Real value, int depth) {
    return once(id_of(value), -1, depth, [&]() -> Real {
      const std::vector<Real> all = operands_of(value);
      const auto of = [&](int operand) { return log_size(all[operand], depth + 1); };
      switch (node_of(value).operation) {
        case Is::exp:
          return all[0];
        case Is::exp2:
          return all[0] * std::numbers::ln2;
        case Is::negate:
        case Is::abs:
          return of(0);
        case Is::multiply:
          return of(0) + of(1);
        case Is::divide:
          return of(0) - of(1);
        case Is::sqrt:
          return 0.5 * of(0);
        case Is::pow:
          return select(all[1] == 0 && all[0] == 0, 0, all[1] * of(0));
        case Is::select:
          return select({all[0]}, of(1), of(2));
        case Is::expit:
          return -logaddexp(0, -all[0]);
        case Is::ndtr:
          return log_ndtr(all[0]);
        case Is::erfc:
          return log_ndtr(all[0] * -std::numbers::sqrt2) + std::numbers::ln2;
        default:
          if (!splitter_.holds_exponential(value)) return log(abs(value));
          const Real size = frozen_log_size(value);
          return size + log(abs(shifted(value, size, depth + 1)));
      }
    });
  }

  /// Where a sum is negative its logarithm is NaN, so no derivative has to allow for that.
  Real log_of_positive(Real value) {
    if (!(is(Is::add, value) || is(Is::subtract, value)) || !splitter_.holds_exponential(value))
      return log_size(value, 0);
    const Real size = frozen(log(value));
    return size + log(shifted(value, size, 1));
  }

  /// The plan takes this logarithm safely, and shares it with the value's own.
  static Real frozen_log_size(Real value) {
    const Real if_negative = select(abs(log(-value)) < HUGE_VAL, log(-value), 0);
    return frozen(usually(log(value), HUGE_VAL, log(value), if_negative));
  }

  static Real exp_less(Real exponent, Real shift) {
    return exp(record(Operation::capped, {exponent - shift, largest_exponent}));
  }

  Exponential parts_of(Real value, int depth) {
    const std::vector<Real> all = operands_of(value);
    const Operation operation = node_of(value).operation;
    if (operation == Is::exp) return {1, all[0]};
    if (operation == Is::pow) {
      // A power of its own is computed only for the rows that need it.
      const Condition positive = usually_true(all[0] > 0);
      return {select(positive, 1, pow(select(positive, 1, all[0]), all[1])),
              select(positive, all[1] * log(all[0]), 0)};
    }
    // Shared operands could make a deeper search take very long.
    if ((operation == Is::multiply || operation == Is::divide) && factors_apart_ < 8) {
      ++factors_apart_;
      const Exponential a = parts_of(all[0], depth + 1);
      const Exponential b = parts_of(all[1], depth + 1);
      --factors_apart_;
      if (operation == Is::multiply) return {a.mantissa * b.mantissa, plus(a.exponent, b.exponent)};
      return {a.mantissa / b.mantissa, plus(a.exponent, chained(-1, b.exponent))};
    }
    if (!splitter_.holds_exponential(value)) return {value};
    const Real size = frozen_log_size(value);
    return {shifted(value, size, depth + 1), size};
  }

  /// value * e^-shift.
  Real shifted(Real value, Real shift, int depth) {
    return once(id_of(value), id_of(shift), depth, [&]() -> Real {
      const std::vector<Real> all = operands_of(value);
      const Operation operation = node_of(value).operation;
      const auto of = [&](int operand) { return shifted(all[operand], shift, depth + 1); };
      if (operation == Is::exp || !splitter_.holds_exponential(value)) {
        const auto [mantissa, exponent] = parts_of(value, depth + 1);
        return mantissa * exp_less(exponent, shift);
      }
      switch (operation) {
        case Is::negate:
          return -of(0);
        case Is::add:
          return of(0) + of(1);
        case Is::subtract:
          return of(0) - of(1);
        case Is::select:
          return select({all[0]}, of(1), of(2));
        case Is::sqrt:
          return sqrt(shifted(all[0], 2 * shift, depth + 1));
        case Is::divide: {
          const auto [mantissa, exponent] = parts_of(all[1], depth + 1);
          return shifted(all[0], plus(shift, exponent), depth + 1) * (1 / mantissa);
        }
        default: {
          const int inner = splitter_.holds_exponential(all[1]) ? 1 : 0;
          const auto [mantissa, exponent] = parts_of(all[1 - inner], depth + 1);
          return shifted(all[inner], plus(shift, chained(-1, exponent)), depth + 1) * mantissa;
        }
      }
    });
  }

  ExponentSplitter splitter_{ExponentSplitter::Way::general};
  std::map<std::pair<NodeId, NodeId>, Real> known_;
  int factors_apart_ = 0;
};

}  // namespace

Real in_log_form(Real value) {
  LogForm form;
  return Rewriter([&](Real each) { return form.rewritten(each); })(value);
}

}  // namespace prodstream::detail::formula
