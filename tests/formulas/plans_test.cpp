// What the plan makes of a plainly written formula: little work a factor, and no underflow.

#include <gmock/gmock.h>

#include <cmath>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"

namespace prodstream::detail::formula {
namespace {

using testing::ElementsAre;

std::vector<std::string_view> usual_steps(const Plan& plan) {
  const auto role = [&](NodeId id) { return plan.role_in_factor(id); };
  std::vector<std::string_view> names;
  for (const Step& step :
       schedule(plan.graph, plan.factor.outputs, role, RareSides::left_out).steps) {
    if (step.node == Step::opens_branch || role(step.node) != NodeRole::computed) continue;
    const Operation operation = plan.graph[step.node].operation;
    if (operation != Operation::constant && operation != Operation::usually)
      names.push_back(traits_of(operation).name);
  }
  return names;
}

Real mixture(Reals x, Reals p) {
  const Real z = (x[0] - p[1]) / p[2];
  return p[0] * exp(-0.5 * z * z) / p[2] + (1 - p[0]) / 3 * exp(-square(x[0] - 5) / (2 * 9));
}

TEST(Graph, PrintsWhatItsOutputsNeedOnce) {
  const Formula formula = formula_for({Op::sum}, 2, 1, [](Reals x, Reals p) {
    return std::vector{pow(x[1] - p[0], 2) + sin(x[1] - p[0]) * (Real(1) + 2)};
  });
  EXPECT_EQ(formula.graph.reachable(formula.roots()).size(), 8);
  EXPECT_THAT(formula.print(),
              testing::StartsWith("%0 = column 1\n%1 = parameter 0\n%2 = subtract %0 %1\n"));
  EXPECT_THAT(formula.print(), testing::EndsWith("return %7\n"));
}

TEST(Graph, RefusesAFormulaPastItsLimit) {
  const auto endless = [](Reals x, Reals) -> Real {
    for (Real sum = 0;;) sum += x[0];
  };
  EXPECT_THAT([&] { plan_for(Op::sum, 1, 0, endless); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("20000 operations")));
  EXPECT_THROW(exp(Real(1)), Error);
}

TEST(Plan, APlainMixtureTakesOneExponentialAndNoLogarithm) {
  EXPECT_THAT(usual_steps(plan_for(Op::product, 1, 3, mixture)),
              testing::UnorderedElementsAre("parabola", "parabola", "larger", "one_plus_decay"));
}

TEST(Plan, WorkIsDoneOnceAStateOrOnceARowIfItCanBe) {
  const Plan plan =
      plan_for(Op::sum, 1, 1, [](Reals x, Reals p) { return gammaln(x[0] + 1) * sin(p[0]); });
  EXPECT_THAT(usual_steps(plan), ElementsAre("multiply"));
  EXPECT_EQ(plan.planes.size(), 1);
  // What only negative bases need is not kept for each row.
  EXPECT_EQ(
      plan_for(Op::sum, 1, 1, [](Reals x, Reals p) { return pow(x[0], p[0]); }).row.outputs.size(),
      2);
}

class Densities : public OnEachDevice {
 protected:
  /// Both as a product and as a sum of logarithms, on 40 equal rows.
  void expect_logs(const std::function<Real(Reals, Reals)>& density, double x, const Table& states,
                   const std::vector<double>& wanted) {
    const Plan plan = plan_for(
        {Op::product, Op::log_product}, 1, static_cast<int>(states[0].size()),
        [&](Reals row, Reals p) { return std::vector{density(row, p), log(density(row, p))}; });
    const std::vector<Result> got = evaluate(plan, {std::vector(40, x)}, states);
    for (std::size_t index = 0; index < got.size(); ++index) {
      const double log = wanted[index % states.size()];
      EXPECT_THAT(got[index].log_abs / 40,
                  testing::NanSensitiveDoubleNear(
                      log, std::isfinite(log) ? 2e-15 * (1 + std::fabs(log)) : 0))
          << "result " << index;
    }
  }
};

INSTANTIATE_ON_EACH_DEVICE(Densities);

TEST_P(Densities, AFarOutlierCountsWhateverTheShares) {
  const double wide = -std::pow(1e4 - 5, 2) / 18 - std::log(3);
  expect_logs(mixture, 1e4,
              {{0.5, 0, 1},
               {0, 1e4, 1},
               {1, 0, 1},
               {1e-300, 1e4, 1},
               {-0.5, 0, 1},
               {0.5, 1e4, 1e-200},
               {0.5, 0, NAN}},
              {wide + std::log(0.5), wide, -5e7, std::log(1e-300), wide + std::log(1.5),
               std::log(0.5e200), NAN});
}

TEST_P(Densities, ATermThatIsZeroInOneRowDrownsNothing) {
  const auto masked = [](Reals x, Reals p) {
    return select(x[0] < p[0], 1, 0) * exp(x[0]) + select(x[0] < 2 * p[0], exp(-x[0]), 0);
  };
  expect_logs(masked, 3000, {{4000}, {2000}, {1000}}, {3000, -3000, -HUGE_VAL});
}

TEST_P(Densities, PowerTailsAndQuotientsAreAsSafe) {
  const auto tail = [](Reals x, Reals p) {
    return pow(p[0], p[1]) * pow(x[0], -p[1]) * exp(-p[0]) + exp(-x[0] * x[0]);
  };
  expect_logs(tail, 1e3, {{500, 400}, {-2, 2}}, {400 * std::log(0.5) - 500, 2 + std::log(4e-6)});
  const auto logistic = [](Reals x, Reals p) { return 1 / (1 + exp(-p[0] * x[0])); };
  expect_logs(logistic, 1e3, {{-5}, {0}, {5}}, {-5000, std::log(0.5), 0});
}

TEST_P(Densities, BothSharesOfALogisticKeepTheirDigits) {
  const Plan plan = plan_for({Op::sum, Op::sum, Op::sum}, 1, 2, [](Reals x, Reals p) {
    const Real share = p[1] / (p[1] + exp(p[0] * x[0]));
    return std::vector{log(share), log(1 - share), log1p(-share)};
  });
  EXPECT_THAT(usual_steps(plan), testing::Not(testing::Contains("divide")));
  EXPECT_THAT(usual_steps(plan), testing::Contains("log1p").Times(1));
  const std::vector<Result> got =
      evaluate(plan, {std::vector(32, 1.0)}, {{-2000, 1}, {40, 1}, {1, 3}, {1, -1}, {1, 0}});
  const std::vector<double> own{0, -40, std::log(3 / (3 + M_E)), NAN, -HUGE_VAL};
  const std::vector<double> other{-2000, -std::exp(-40), std::log(M_E / (3 + M_E)),
                                  std::log(M_E / (M_E - 1)), 0};
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double wanted = (index < 5 ? own : other)[index % 5];
    EXPECT_THAT(got[index].to_double() / 32,
                testing::NanSensitiveDoubleNear(
                    wanted, std::isfinite(wanted) ? 1e-15 * std::fabs(wanted) + 1e-300 : 0))
        << index;
  }
}

TEST_P(Densities, ZeroOverZeroIsNan) {
  const auto share = [](Reals x, Reals p) {
    return (p[0] * exp(x[0]) + p[0] * exp(-x[0])) / (p[0] * exp(x[0]) + p[0]);
  };
  expect_logs(share, 1e3, {{2}, {0}}, {0, NAN});
}

TEST_P(Densities, AStudentsTermTakesNoDivisionARow) {
  const Plan plan =
      plan_for(Op::sum, 1, 2, [](Reals x, Reals p) { return log1p(square(x[0] / p[0]) / p[1]); });
  EXPECT_THAT(usual_steps(plan), ElementsAre("multiply", "multiply", "log1p"));
  const std::vector<Result> got =
      evaluate(plan, {std::vector(32, 3.0)}, {{2, 5}, {3, -1}, {1e-170, 1e300}});
  EXPECT_DOUBLE_EQ(got[0].to_double(), 32 * std::log1p(0.45));
  EXPECT_EQ(got[1].to_double(), -HUGE_VAL);
  EXPECT_EQ(got[2].to_double(), HUGE_VAL);
}

TEST_P(Densities, ANegativeTermKeepsItsSign) {
  const Plan plan = plan_for(Op::product, 1, 1,
                             [](Reals x, Reals p) { return p[0] * exp(x[0]) - exp(x[0] - 1); });
  const std::vector<Result> got = evaluate(plan, {{1}}, {{2}, {-2}, {0}});
  EXPECT_NEAR(got[0].to_double(), 2 * M_E - 1, 4e-15);
  EXPECT_NEAR(got[1].to_double(), -2 * M_E - 1, 4e-15);
  EXPECT_EQ(got[2].to_double(), -1);
}

TEST_P(Densities, ALoneExponentialKeepsItsLastDigits) {
  const Plan plan =
      plan_for(Op::product, 1, 1, [](Reals x, Reals p) { return 3 * exp(x[0] + p[0]); });
  for (const Result& got : evaluate(plan, {{-700.25}}, {{0}}))
    EXPECT_DOUBLE_EQ(got.to_double(), 3 * std::exp(-700.25));
}

TEST_P(Densities, ALongSumNeedsNoDeepStack) {
  const Plan plan = plan_for(Op::product, 1, 1, [&](Reals x, Reals p) {
    Real sum = exp(x[0] * p[0]);
    for (int term = 0; term < (GetParam() == "cpu" ? 9000 : 100); ++term) sum = sum * 1.5 / 1.5;
    return sum;
  });
  EXPECT_NEAR(evaluate(plan, {{2}}, {{1000}})[0].log_abs, 2000, 1e-11);
}

}  // namespace
}  // namespace prodstream::detail::formula
