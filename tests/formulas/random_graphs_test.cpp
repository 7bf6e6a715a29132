// Seeded random formulas have the same bits on every device, and agree with a plain evaluator.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"

namespace prodstream::detail::formula {
namespace {

using Wide = long double;

/// Its draws are the same with every standard library.
class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}
  std::size_t below(std::size_t end) { return engine_() % end; }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

Wide digamma_of(Wide x) {
  if (x < 1000) return digamma_of(x + 1) - 1 / x;
  return std::log(x) - 1 / (2 * x) - 1 / (12 * x * x) + 1 / (120 * x * x * x * x);
}

/// The C library's answer.
Wide plain(Operation operation, Wide a, Wide b, Wide c) {
  switch (operation) {
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::multiply:
      return a * b;
    case Operation::divide:
      return a / b;
    case Operation::negate:
      return -a;
    case Operation::abs:
      return std::fabs(a);
    case Operation::fma:
      return a * b + c;
    case Operation::sqrt:
      return std::sqrt(a);
    case Operation::floor:
      return std::floor(a);
    case Operation::min:
      return std::min(a, b);
    case Operation::max:
      return std::max(a, b);
    case Operation::less:
      return a < b;
    case Operation::less_equal:
      return a <= b;
    case Operation::equal:
      return a == b;
    case Operation::both:
      return a * b;
    case Operation::either:
      return std::max(a, b);
    case Operation::select:
      return a != 0 ? b : c;
    case Operation::exp:
      return std::exp(a);
    case Operation::exp2:
      return std::exp2(a);
    case Operation::log:
      return std::log(a);
    case Operation::log1p:
      return std::log1p(a);
    case Operation::pow:
      return std::pow(a, b);
    case Operation::expm1:
      return std::expm1(a);
    case Operation::log2:
      return std::log2(a);
    case Operation::log10:
      return std::log10(a);
    case Operation::logaddexp:
      return std::log(std::exp(a) + std::exp(b));
    case Operation::sin:
      return std::sin(a);
    case Operation::cos:
      return std::cos(a);
    case Operation::tan:
      return std::tan(a);
    case Operation::arctan:
      return std::atan(a);
    case Operation::arctan2:
      return std::atan2(a, b);
    case Operation::sinh:
      return std::sinh(a);
    case Operation::cosh:
      return std::cosh(a);
    case Operation::tanh:
      return std::tanh(a);
    case Operation::hypot:
      return std::hypot(a, b);
    case Operation::remainder:
      return a - b * std::floor(a / b);
    case Operation::erf:
      return std::erf(a);
    case Operation::erfc:
      return std::erfc(a);
    case Operation::ndtr:
      return std::erfc(-a / std::sqrt(Wide{2})) / 2;
    case Operation::log_ndtr:
      return std::log(std::erfc(-a / std::sqrt(Wide{2})) / 2);
    case Operation::expit:
      return 1 / (1 + std::exp(-a));
    case Operation::xlogy:
      return a * std::log(b);
    case Operation::gammaln:
      return std::lgamma(a);
    case Operation::digamma:
      return digamma_of(a);
    default:
      throw std::invalid_argument(std::string(traits_of(operation).name));
  }
}

/// One more expression of earlier ones. Only the unused side of a select leaves a function's
/// domain.
Real grow(Dice& dice, const std::vector<Real>& earlier) {
  const auto any = [&] {
    if (dice.below(8) == 0) return Real(dice.between(-2, 2));
    return earlier[dice.below(2) == 0 ? dice.below(earlier.size())
                                      : earlier.size() - 1 - dice.below(3)];
  };
  const Real a = any();
  const Real b = any();
  const Real c = any();
  const Real small = clip(a, -3, 3);
  using enum Operation;
  const auto one_of = [&](std::initializer_list<Operation> all) {
    return all.begin()[dice.below(all.size())];
  };
  switch (dice.below(14)) {
    case 0:
      return record(one_of({add, subtract, multiply, min, max, hypot, arctan2}), {a, b});
    case 1:
      return record(one_of({negate, abs, sin, cos, arctan, tanh, erf, erfc, ndtr, expit}), {a});
    case 2:
      return record(one_of({exp, exp2, expm1, sinh, cosh, log_ndtr}), {small});
    case 3:
      return record(one_of({sqrt, log, log1p, log2, log10, gammaln, digamma}), {a * a + 0.1});
    case 4:
      return record(one_of({divide, xlogy, remainder}), {a, b * b + 0.3});
    case 5:
      return record(fma, {a, b, c});
    case 6:
      return symbolic::select(a > 0.3, record(one_of({log, sqrt, gammaln}), {a}), record(sin, {b}));
    case 7:
      return record(Operation::select, {(a < b + 0.01 || !(c <= 0.7)).truth, a, c});
    case 8:
      return record(pow, {b * b + 0.2, small});
    case 9:
      return b * record(exp, {-0.5 * square(small - clip(c, -3, 3)) / 1.7});
    case 10:
      return record(
          log, {(b * b + 0.1) * record(exp, {small}) + record(exp, {-square(clip(c, -9, 9))})});
    case 11:
      return record(logaddexp, {small, clip(b, -9, 9)});
    case 12:
      return record(tan, {small / 2.1}) + record(floor, {b + 0.123});
    default:
      return a + b;
  }
}

/// A state's logarithm of a product or its sum, and the sum of its terms' sizes. Each operation's
/// result is rounded to a Number.
template <class Number>
std::pair<Wide, Wide> plain_result(const Formula& formula, const Formula::Output& output,
                                   const Table& columns, const std::vector<double>& parameters) {
  const std::vector<NodeId> order = formula.graph.reachable(std::array{output.factor.value_or(0)});
  std::vector<Number> values(formula.graph.size());
  std::pair<Wide, Wide> sums;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    for (const NodeId id : order) {
      const Node& node = formula.graph[id];
      const auto operand = [&](std::size_t index) {
        return index < node.operands.size() ? values[node.operands[index]] : 0;
      };
      values[id] = node.operation == Operation::constant ? node.number
                   : node.operation == Operation::column ? columns[node.index()][row]
                   : node.operation == Operation::parameter
                       ? parameters[node.index()]
                       : plain(node.operation, operand(0), operand(1), operand(2));
    }
    const Wide factor = values[order.back()];
    const Wide term = output.op == Op::product ? std::log(std::fabs(factor)) : factor;
    sums = {sums.first + term, sums.second + std::fabs(term) + 1};
  }
  return sums;
}

class RandomGraphs : public OnEachDevice {
 protected:
  void check(int first_seed, int count) {
    std::uint64_t digest = 0;
    for (int seed = first_seed; seed < first_seed + count; ++seed) {
      Dice dice(seed);
      const Formula formula =
          formula_for({Op::sum, Op::product, Op::log_product}, 2, 2, [&](Reals x, Reals p) {
            std::vector<Real> all{x[0], p[0], x[1], p[1], x[0] * p[1] - x[1]};
            for (int step = 0; step < 4 + seed % 20; ++step) all.push_back(grow(dice, all));
            const Real density = exp(clip(all.end()[-2], -9, 9)) * (square(p[0]) + 0.1) +
                                 0.3 * exp(-square(x[0] - p[1]));
            return std::vector{all.back(), density, all.end()[-3]};
          });
      SCOPED_TRACE(testing::Message() << "seed " << seed << "\n" << formula.print());
      // A sorted column leaves whole blocks on one side of a branch.
      Table columns(2, std::vector<double>(seed % 3 == 0 ? 2100 : 70 + seed % 600));
      for (double& value : columns[0]) value = dice.between(-2, 2);
      for (double& value : columns[1]) value = dice.between(-2, 2);
      std::ranges::sort(columns[0]);
      Table states(seed % 3 == 0 ? 3 : 19);
      for (auto& state : states) state = {dice.between(-2, 2), dice.between(-2, 2)};

      const std::vector<Result> got = evaluate(make_plan(formula), columns, states, 1 + seed % 2);
      for (std::size_t output = 0; output < formula.outputs.size(); ++output) {
        const auto [wanted, size] =
            plain_result<Wide>(formula, formula.outputs[output], columns, states[0]);
        // Some formulas magnify any rounding.
        const Wide noise = std::fabs(
            plain_result<double>(formula, formula.outputs[output], columns, states[0]).first -
            wanted);
        const Result& result = got[output * states.size()];
        ASSERT_NEAR(output == 0 ? result.to_double() : result.log_abs, wanted,
                    1e-13 * size + 100 * noise)
            << "output " << output;
      }
      for (const Result& result : got)
        digest = digest * 31 + std::bit_cast<std::uint64_t>(result.mantissa);
    }
    // tests/aarch64 compares these lines.
    fmt::print("digest of the seeds from {}: {:016x}\n", first_seed, digest);
  }
  [[nodiscard]] static int count() { return GetParam() == "cpu" ? 50 : 7; }
};

INSTANTIATE_ON_EACH_DEVICE(RandomGraphs);

// In parts, which a machine with a GPU can compile side by side.
TEST_P(RandomGraphs, First) { check(0, count()); }
TEST_P(RandomGraphs, Second) { check(107, count()); }
TEST_P(RandomGraphs, Third) { check(214, count()); }

}  // namespace
}  // namespace prodstream::detail::formula
