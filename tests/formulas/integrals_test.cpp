#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail {
namespace {

using symbolic::integral;
using symbolic::Real;

class Integrals : public OnEachDevice {
 protected:
  std::vector<double> values_of(const std::function<Real(Real)>& function,
                                const std::vector<double>& parameters) {
    Table states;
    for (const double parameter : parameters) states.push_back({parameter});
    const formula::Plan plan =
        plan_for(Op::sum, 1, 1, [&](Reals /*x*/, Reals p) { return function(p[0]); });
    std::vector<double> values;
    for (const Result& result : evaluate(plan, {{0}}, states)) values.push_back(result.to_double());
    return values;
  }

  /// For a feature anywhere in the range from 60 to 120, and close to the panels' ends.
  void expect_ten_digits(const std::function<Real(Real)>& function, double (*exact)(double)) {
    std::mt19937_64 random = seeded(50);
    std::vector<double> places(150);
    for (std::size_t index = 0; index < places.size(); ++index) {
      const double draw = std::uniform_real_distribution(-1.0, 1.0)(random);
      places[index] = 90 + (index % 3 == 0 ? std::pow(draw, 9) : 28 * draw);
    }
    const std::vector<double> got = values_of(function, places);
    for (std::size_t index = 0; index < places.size(); ++index) {
      ASSERT_NEAR(got[index] / exact(places[index]), 1, 2e-11) << places[index];
    }
    EXPECT_THAT(unconverged, testing::IsEmpty());
  }
};

INSTANTIATE_ON_EACH_DEVICE(Integrals);

TEST_P(Integrals, KinksAndNarrowPeaksNeedNoHint) {
  expect_ten_digits(
      [](Real c) { return integral([&](Real x) { return exp(-abs(x - c)); }, 60, 120); },
      [](double c) { return 2 - std::exp(60 - c) - std::exp(c - 120); });
  expect_ten_digits(
      [](Real c) {
        return integral([&](Real x) { return 0.001 + exp(-square((x - c) / 0.03)); }, 60, 120);
      },
      [](double) { return 0.06 + 0.03 * std::sqrt(std::numbers::pi); });
  expect_ten_digits(
      [](Real c) { return integral([&](Real x) { return max(0.03 - abs(x - c), 0); }, 60, 120); },
      [](double) { return 0.03 * 0.03; });
}

TEST_P(Integrals, PointsNameStepsAndNarrowerPeaks) {
  expect_ten_digits(
      [](Real c) {
        const auto shape = [&](Real x) {
          return select(x > c + 1, 1e-4, 0) + exp(-square((x - c) * 1000));
        };
        return integral(shape, 60, 120, {c + 1, 200, c, NAN});
      },
      [](double c) { return 1e-4 * (119 - c) + std::sqrt(std::numbers::pi) / 1000; });
}

TEST_P(Integrals, LimitsMayMoveAndIntegralsMayBuildOnEachOther) {
  const auto mean = [](Real high) {
    const Real whole = integral([](Real x) { return 1 / sqrt(abs(x)); }, 0, high);
    return integral([&](Real x) { return x / whole; }, 0, high);
  };
  const std::vector<double> got = values_of(mean, {4, -9, 4, 1e6});
  EXPECT_THAT(got,
              testing::Pointwise(testing::DoubleNear(1e-10 * 2.5e8), {2.0, -6.75, 2.0, 2.5e8}));
  EXPECT_NEAR(got[0], 2, 1e-10);
  EXPECT_NEAR(got[1], -6.75, 1e-10);
  EXPECT_THAT(values_of([](Real high) { return integral([](Real) { return 3; }, 1, high); }, {1}),
              testing::ElementsAre(0));
}

TEST_P(Integrals, OneThatDoesNotConvergeIsNanAndIsTold) {
  const auto pole = [](Real c) {
    return integral([&](Real x) { return 1 / square(x - c); }, 0, 1);
  };
  const std::vector<double> got = values_of(pole, {NAN, 2, 0.3, 0});
  EXPECT_NEAR(got[1], 0.5, 1e-12);
  EXPECT_TRUE(std::isnan(got[0]) && std::isnan(got[2]) && std::isnan(got[3]));
  EXPECT_THAT(unconverged, testing::ElementsAre(2));
}

TEST(Integral, ReadsNeitherTheDataNorAnotherVariable) {
  const auto of_the_data = [](Reals data, Reals) {
    return integral([&](Real x) { return x * data[0]; }, 0, 1);
  };
  const auto of_two_variables = [](Reals, Reals) {
    return integral([](Real x) { return integral([](Real y) { return y; }, 0, x); }, 0, 1);
  };
  EXPECT_THAT([&] { plan_for(Op::sum, 1, 0, of_the_data); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("may not read the data")));
  EXPECT_THAT([&] { plan_for(Op::sum, 1, 0, of_two_variables); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("another integral")));
}

}  // namespace
}  // namespace prodstream::detail
