// The built-in models, far in their tails.

#include <cmath>
#include <numbers>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail {
namespace {

using Models = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(Models);

long double log_normal(long double x, long double weight, long double mean, long double sigma) {
  const long double z = (x - mean) / sigma;
  return std::log(weight / sigma / std::sqrt(2 * std::numbers::pi_v<long double>)) - z * z / 2;
}

double log_mixture(const std::vector<double>& data, const std::vector<double>& p) {
  long double sum = 0;
  for (const double x : data) {
    const long double a = log_normal(x, p[0], p[1], p[2]);
    const long double b = log_normal(x, 1 - p[0], p[3], p[4]);
    sum += std::max(a, b) + std::log1p(std::exp(-std::fabs(a - b)));
  }
  return static_cast<double>(sum);
}

TEST_P(Models, TheMixtureIsRightFarInTheTails) {
  std::mt19937_64 random = seeded(10);
  Table states;
  for (int state = 0; state < 110; ++state) {
    const double sigma = std::pow(10.0, 2 - state % 9);
    states.push_back({state % 11 / 10.0, 55, sigma, 80, 1.5 * sigma});
  }
  for (const int rows : {1, 21, 272}) {
    std::vector<double> data(rows);
    for (double& x : data) x = std::uniform_real_distribution(40.0, 100.0)(random);
    const std::vector<Result> got = evaluate(plan_of("normal-mixture"), {data}, states);
    for (std::size_t state = 0; state < states.size(); ++state) {
      ASSERT_NEAR(got[state].log_abs / log_mixture(data, states[state]), 1, 2e-15) << state;
    }
  }
}

TEST_P(Models, OneFarOutlierCountsHoweverTheRowsAreSplit) {
  const Table states{{0.5, 60, 5, 65, 5}};
  for (const double outlier : {1e5, 999999999.0, -1.2e10}) {
    std::vector<double> data(20'000, 61);
    data[777] = outlier;
    const Result whole = evaluate(plan_of("normal-mixture"), {data}, states)[0];
    EXPECT_NEAR(whole.log_abs / log_mixture(data, states[0]), 1, 2e-15);
    const Result split = evaluate(plan_of("normal-mixture"), {data}, states, 37)[0];
    EXPECT_EQ(split.mantissa, whole.mantissa);
    EXPECT_EQ(split.exponent, whole.exponent);
  }
  EXPECT_EQ(evaluate(plan_of("normal-mixture"), {{1e200}}, states)[0].mantissa, 0);
}

TEST_P(Models, ImpossibleMixturesAreNan) {
  const Table states{{-0.1, 0, 1, 0, 1}, {1.1, 0, 1, 0, 1},        {0.5, 0, -1, 0, 1},
                     {0.5, 0, 1, 0, 0},  {0.5, HUGE_VAL, 1, 0, 1}, {1, 0, 1, NAN, 1}};
  for (const Result& result : evaluate(plan_of("normal-mixture"), {std::vector(40, 2.0)}, states)) {
    EXPECT_TRUE(std::isnan(result.mantissa));
  }
}

double log_poisson(double count, double eta) {
  return Exact(count)
      .apply(mpfr_mul, Exact(eta))
      .apply(mpfr_sub, Exact(eta).apply(mpfr_exp))
      .apply(mpfr_sub, Exact(count).apply(mpfr_add, Exact(1)).apply(mpfr_lngamma))
      .to_double();
}

TEST_P(Models, PoissonTermsAreRightForAnyCountAndRate) {
  for (const double count :
       {0.0, 1.0, 5.0, 19.0, 20.0, 127.0, 128.0, 1e3, 1e6, 1e12, 1e15, 0x1p53}) {
    const double peak = std::log(count + 1e-3);
    Table states{{-790}, {0}, {700}, {720}};
    for (const double away : {0.0, 1 / std::sqrt(count + 1), 1e-3, 0.49, 0.51, 3.0}) {
      states.insert(states.end(), {{peak + away}, {peak - away}});
    }
    const std::vector<Result> got = evaluate(plan_of("poisson"), {std::vector(32, count)}, states);
    for (std::size_t state = 0; state < states.size(); ++state) {
      const double wanted = 32 * log_poisson(count, states[state][0]);
      const double allowed = count < 128 ? 1e-13 : 1e-14;
      EXPECT_TRUE(got[state].log_abs == wanted ||
                  std::fabs(got[state].log_abs / wanted - 1) < allowed)
          << got[state].log_abs / wanted - 1 << " for " << count << " at " << states[state][0];
    }
  }
}

TEST_P(Models, ALargeCountIsRightAfterRowsThatHadNone) {
  std::vector<double> counts(400, 3);
  counts[300] = 1e9;
  const Result got = evaluate(plan_of("poisson"), {counts}, Table(20, {20.7}), 2)[0];
  EXPECT_NEAR(got.log_abs / (399 * log_poisson(3, 20.7) + log_poisson(1e9, 20.7)), 1, 1e-15);
}

TEST_P(Models, ACountsTermDoesNotDependOnItsNeighbours) {
  std::vector<double> counts(64, 3);
  counts[40] = 1e9;
  const Table states{{1.1}, {20.7}};
  const std::vector<Result> together = evaluate(plan_of("poisson"), {counts}, states);
  const std::vector<Result> alone = evaluate(plan_of("poisson"), {counts}, states, 64);
  for (const int state : {0, 1}) EXPECT_EQ(together[state].log_abs, alone[state].log_abs);
}

}  // namespace
}  // namespace prodstream::detail
