#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <prodstream/likelihood.hpp>
#include <sstream>

#include "tests/fitting/tailed_peak.hpp"
#include "tests/kernels/every_target.hpp"

namespace {

using prodstream::Likelihood;

struct Normal {
  static constexpr const char* name = "normal";
  static constexpr std::array parameters{"mean", "width"};

  template <class Real>
  static Real factor(Real x, Real mean, Real width) {
    return exp(-0.5 * square((x - mean) / width)) / width;
  }
};

struct Line {
  static constexpr const char* name = "line";
  static constexpr bool regression = true;
  static constexpr auto op = prodstream::Op::log_product;

  template <class Real>
  static Real factor(Real y, Real predictor) {
    return -0.5 * square(y - predictor);
  }
};

struct RobustLine : Line {
  template <class Real>
  static Real factor(Real y, Real predictor) {
    return -log(cosh(y - predictor));
  }
};

struct TwoPowers {
  static constexpr const char* name = "two-powers";
  static constexpr std::array parameters{"rate"};

  template <class Real>
  static prodstream::Scaled<Real> factor(Real x, Real rate) {
    return exp2_sum(rate * x, -rate * x);
  }
};

constexpr std::array sample{1.0, 3.0, 5.0, 7.0};

Likelihood normal() {
  return {Normal(), {.data = {{"x", sample}}, .start = {{"mean", 0}, {"width", 1}}}};
}

TEST(Likelihood, GivesTheValueAndItsDerivatives) {
  const std::array point{2.0, 1.0};
  EXPECT_EQ(normal()(point), -18);
  EXPECT_EQ(normal().value_and_gradient(point).gradient, (std::vector<double>{8, 32}));
  EXPECT_EQ(normal().hessian(point), (std::vector<double>{-4, -16, -16, -104}));
}

TEST(Likelihood, FitsAndPrintsATable) {
  const prodstream::Fit fit = (normal() + normal()).fit();
  ASSERT_TRUE(fit.converged);
  EXPECT_NEAR(fit.values.at("mean"), 4, 1e-12);
  EXPECT_NEAR(fit.errors.at("mean"), std::sqrt(5.0 / 8), 1e-12);
  EXPECT_NEAR(fit.interval("mean").high, 4 + std::sqrt(5 * std::expm1(1.0 / 8)), 1e-6);
  std::ostringstream table;
  table << normal().fit({.fixed = {{"width", 2}}});
  EXPECT_TRUE(
      table.str().ends_with("mean                      4           1\n"
                            "width                     2       fixed"))
      << table.str();
}

TEST(Likelihood, ARegressionHasAnInterceptAndACoefficientForEachCovariate) {
  const std::array time{0.0, 1.0, 2.0, 3.0};
  const Likelihood line(
      Line(), {.data = {{"y", sample}, {"time", time}}, .start = {{"intercept", 0}, {"time", 0}}});
  EXPECT_NEAR(line.fit().values.at("intercept"), 1, 1e-12);
  EXPECT_NEAR(line.fit().values.at("time"), 2, 1e-12);
}

TEST(Likelihood, AScaledFactorHasDerivatives) {
  const std::array x{2.0};
  const Likelihood like(TwoPowers(), {.data = {{"x", x}}, .start = {{"rate", 0}}});
  const double scale = 2 * std::log(2.0);
  for (const double rate : {-0.7, 0.0, 0.3}) {
    EXPECT_NEAR(like.value_and_gradient({&rate, 1}).gradient[0], scale * std::tanh(scale * rate),
                1e-14);
    EXPECT_NEAR(like.hessian({&rate, 1})[0], std::pow(scale / std::cosh(scale * rate), 2), 1e-14);
  }
}

TEST(Likelihood, AFitHasTheSameBitsOnEveryTargetAndInAnyOrderOfRows) {
  std::vector<double> rows = TailedPeak::sample();
  const prodstream::Fit wanted = TailedPeak::likelihood(rows).fit();
  std::ranges::sort(rows);
  on_every_target(
      [&] { EXPECT_TRUE(have_equal_bits(TailedPeak::likelihood(rows).fit(), wanted)); });
}

TEST(Likelihood, ALargeRegressionHasTheSameBitsOnEveryTarget) {
  std::seed_seq seed{2};
  std::mt19937_64 random(seed);
  std::vector columns(40, std::vector<double>(300));
  prodstream::LikelihoodInputs inputs{.start = {{"intercept", 0}}};
  for (std::vector<double>& column : columns) {
    std::ranges::generate(column, [&] { return static_cast<double>(random() % 1000) / 256; });
    const std::string name = "x" + std::to_string(inputs.data.size());
    if (!inputs.data.empty()) inputs.start[name] = 0;
    inputs.data.push_back({name, column});
  }
  const prodstream::Fit wanted = Likelihood(RobustLine(), inputs).fit();
  on_every_target(
      [&] { EXPECT_TRUE(have_equal_bits(Likelihood(RobustLine(), inputs).fit(), wanted)); });
  // tests/aarch64 compares this line.
  std::cout << "digest of the fit: " << std::hexfloat << wanted.log_likelihood << ' '
            << std::accumulate(wanted.covariance.begin(), wanted.covariance.end(), 0.0) << '\n';
}

TEST(Likelihood, AProfileFitsTheOtherParametersAtEachPossiblePoint) {
  const Likelihood::Fits fits = normal().profile({{{"width", 2}}, {{"width", -1}}});
  ASSERT_EQ(fits.size(), 2U);
  EXPECT_NEAR(fits[0].value_or(normal().fit()).log_likelihood, -2.5 - 4 * std::log(2), 1e-12);
  EXPECT_FALSE(fits[1]);
}

TEST(Likelihood, ABootstrapScattersAsTheErrorsSayAndEachFitDependsOnItsNumber) {
  const std::vector<double> rows = TailedPeak::sample();
  const Likelihood like(Normal(), {.data = {{"x", std::span(rows).first(300)}},
                                   .start = {{"mean", 0}, {"width", 1}}});
  const prodstream::Fit best = like.fit();
  const Likelihood::Fits fits = like.bootstrap(400, 1);
  double squares = 0;
  for (const auto& fit : fits)
    squares += std::pow(fit.value_or(best).values.at("mean") - best.values.at("mean"), 2);
  EXPECT_NEAR(std::sqrt(squares / 400) / best.errors.at("mean"), 1, 0.12);
  EXPECT_EQ(like.bootstrap(3, 1)[2].value_or(best).values, fits[2].value_or(best).values);
}

TEST(Likelihood, RefusesWhatItCannotPlace) {
  EXPECT_THROW(Likelihood(Normal(), {.data = {{"x", sample}}, .start = {{"mean", 0}}}),
               prodstream::Error);
  EXPECT_THROW((void)normal().fit({.fixed = {{"sigma", 1}}}), prodstream::Error);
  EXPECT_THROW(normal()(sample), prodstream::Error);
}

}  // namespace
