// A formula's factors are folded exactly, in every shape and however they are split.

#include <cmath>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail {
namespace {

using Folds = OnEachDevice;
INSTANTIATE_ON_EACH_DEVICE(Folds);

/// Rows and states, for a thread or a warp a state, in one chunk or many.
constexpr std::pair<int, int> shapes[] = {{0, 3},    {1, 70},     {15, 2},
                                          {33, 67},  {272, 9},    {2100, 520},
                                          {2049, 5}, {40'003, 3}, {150'001, 20}};

std::vector<double> column(std::mt19937_64& random, int rows, double least, double most) {
  std::vector<double> values(rows);
  for (double& value : values) {
    value = std::uniform_real_distribution(-1.0, 1.0)(random) *
            std::exp2(std::uniform_real_distribution(least, most)(random));
  }
  return values;
}

Table slopes(int states) {
  Table table;
  for (int state = 0; state < states; ++state) table.push_back({0.3 + state / 7.0});
  return table;
}

void expect_exact(const Result& got, const Exact& wanted) {
  const auto [mantissa, exponent] = wanted.rounded();
  EXPECT_TRUE(same(got.mantissa, mantissa)) << got.mantissa << ", not " << mantissa;
  EXPECT_EQ(got.exponent, exponent);
}

void expect_lines(Op op, const Table& columns, const Table& states,
                  const std::vector<Result>& got) {
  for (std::size_t state = 0; state < states.size(); state += 1 + states.size() / 5) {
    const double slope = states[state][0];
    std::vector<double> factors{slope * 3};
    for (std::size_t row = 0; row < columns[0].size(); ++row) {
      factors.push_back(columns[0][row] * slope + columns[1][row]);
    }
    expect_exact(got[state], Exact::of(op, factors));
  }
}

TEST_P(Folds, SumsAndProductsRoundOnceForAnySpread) {
  std::mt19937_64 random = seeded(41);
  for (const auto& [rows, count] : shapes) {
    for (const auto& [least, most] : {std::pair{0, 2}, {-45, 0}, {-90, 20}, {-1074, 1010}}) {
      SCOPED_TRACE(testing::Message() << rows << " rows from 2^" << least);
      const Table columns{column(random, rows, least, most),
                          column(random, rows, least - 1, least)};
      const Table states = slopes(count);
      const int shards = 1 + rows % 4;
      expect_lines(Op::sum, columns, states, evaluate(plan_of("sum"), columns, states, shards));
      expect_lines(Op::product, columns, states,
                   evaluate(plan_of("product"), columns, states, shards));
    }
  }
}

TEST_P(Folds, OneOddFactorCountsWhereverItLies) {
  std::mt19937_64 random = seeded(42);
  for (const double odd : std::vector<double>{0, 0x1p-1070, 1e-40, 1e40, 0x1p1021, HUGE_VAL, NAN}) {
    for (const int rows : {100, 3000}) {
      Table columns{column(random, rows, 0, 2), std::vector<double>(rows)};
      const std::size_t row = random() % (rows - 1);
      columns[0][row] = odd;
      if (std::isfinite(odd) && odd > 1) columns[0][row + 1] = -odd;
      expect_lines(Op::sum, columns, slopes(4), evaluate(plan_of("sum"), columns, slopes(4)));
      expect_lines(Op::product, columns, slopes(4),
                   evaluate(plan_of("product"), columns, slopes(4)));
    }
  }
}

TEST_P(Folds, ManyStatesKeepTheirOrder) {
  const Table states = slopes(50'001);
  const std::vector<Result> got = evaluate(plan_of("sum"), {{1}, {0}}, states);
  for (std::size_t state = 0; state < states.size(); ++state) {
    ASSERT_EQ(std::ldexp(got[state].mantissa, static_cast<int>(got[state].exponent)),
              states[state][0] * 3 + states[state][0])
        << state;
  }
}

TEST_P(Folds, PowersOfTwoAddExactly) {
  std::mt19937_64 random = seeded(43);
  for (const auto& [rows, count] : shapes) {
    for (const int most : {3, 30, 54}) {
      SCOPED_TRACE(testing::Message() << rows << " rows up to 2^" << most);
      const Table columns{column(random, rows, -3, 3),
                          column(random, rows, -60, most - std::log2(count))};
      const Table states = slopes(count);
      const std::vector<Result> got = evaluate(plan_of("powers"), columns, states, 1 + rows % 3);
      Exact power;
      for (const double value : columns[1]) {
        power.apply(mpfr_add, Exact(std::rint(value * states.back()[0] * 0x1p51) * 0x1p-51));
      }
      expect_exact(got.back(),
                   Exact::of(Op::product, columns[0]).apply(mpfr_mul, power.apply(mpfr_exp2)));
    }
  }
}

TEST_P(Folds, PowersPastTheRangeAreZeroOrInfinite) {
  const Table columns{std::vector(40, 1.5), std::vector(40, 1.0)};
  const auto got =
      evaluate(plan_of("powers"), columns, {{-1e18}, {-HUGE_VAL}, {1e18}, {1e300}, {NAN}, {-1e17}});
  EXPECT_EQ(got[0].mantissa, 0);
  EXPECT_EQ(got[1].mantissa, 0);
  EXPECT_EQ(got[2].mantissa, HUGE_VAL);
  EXPECT_EQ(got[3].mantissa, HUGE_VAL);
  EXPECT_TRUE(std::isnan(got[4].mantissa));
  EXPECT_EQ(got[5].exponent, 24 - 4'000'000'000'000'000'000);
}

TEST_P(Folds, NaturalExponentsAddExactly) {
  const formula::Plan plan =
      plan_for(Op::product, 1, 1, [](Reals x, Reals p) { return exp(x[0] * p[0]); });
  std::mt19937_64 random = seeded(45);
  for (const auto& [rows, count] : shapes) {
    for (const int most : {3, 30, 53}) {
      const Table columns{column(random, rows, -60, most - std::log2(count))};
      const Table states = slopes(count);
      Exact exponent;
      for (const double value : columns[0]) {
        exponent.apply(mpfr_add, Exact(std::rint(value * states.back()[0] * 0x1p51) * 0x1p-51));
      }
      expect_exact(evaluate(plan, columns, states, 1 + rows % 3).back(), exponent.apply(mpfr_exp));
    }
  }
}

TEST_P(Folds, EachOutputHasItsOwnOperation) {
  std::mt19937_64 random = seeded(46);
  for (const auto& [rows, count] : shapes) {
    const Table columns{column(random, rows, -200, 20), column(random, rows, 0, 2)};
    const Table states = slopes(count);
    const std::vector<Result> got = evaluate(plan_of("outputs"), columns, states, 2);
    expect_lines(Op::sum, columns, states, got);
    expect_exact(got[count], Exact::of(Op::product, columns[1]));
    expect_exact(got[3 * count - 1], Exact::of(Op::sum, columns[0]));
  }
}

TEST_P(Folds, ARegressionAddsItsTermsInTheColumnsOrder) {
  std::mt19937_64 random = seeded(44);
  for (const int covariates : {0, 1, 3, 4, 7, 9, 12, 18}) {
    for (const int rows : {77, 2500}) {
      Table columns;
      for (int index = 0; index <= covariates; ++index)
        columns.push_back(column(random, rows, 0, 1));
      // Each run of states shares another number of its first coefficients.
      Table states{column(random, covariates + 2, 0, 1)};
      for (int state = 1; state < 601; ++state) {
        states.push_back(states.back());
        states.back()[state / 70 % (covariates + 2)] += state % 300 < 200 ? 0.01 : 0;
      }
      states.resize(covariates % 3 == 0 && rows > 77 ? covariates + 1 : states.size());
      const std::vector<Result> got =
          evaluate(plan_of("residuals", columns.size()), columns, states);
      for (std::size_t state = 0; state < states.size(); state += 37) {
        std::vector<double> terms;
        for (int row = 0; row < rows; ++row) {
          double predictor = states[state][0];
          for (int index = 1; index <= covariates; ++index) {
            predictor = std::fma(columns[index][row], states[state][index], predictor);
          }
          const double residual = columns[0][row] - predictor;
          terms.push_back(states[state].back() * (residual * residual));
        }
        expect_exact(got[state], Exact::of(Op::sum, terms));
      }
    }
  }
}

TEST_P(Folds, ARegressionsLastRowsCountOnce) {
  for (const int count : {2, 40}) {
    for (const int rows : {15, 16, 111, 128, 150, 2048 + 300}) {
      const Table columns{std::vector(rows, 2.0), std::vector(rows, -0.5)};
      const Result got = evaluate(plan_of("doublings", 2), columns, Table(count, {4, 2})).back();
      EXPECT_EQ(std::pair(got.mantissa, got.exponent), std::pair(0.5, std::int64_t{4} * rows + 1));
    }
  }
}

TEST_P(Folds, AnOddCovariateOrCoefficientTouchesOnlyItsOwnTerms) {
  for (const double odd : {HUGE_VAL, std::nan(""), 0x1p-1074, -0.0}) {
    Table columns(3, std::vector(300, 1.0));
    Table states(40, {1, 2, 3, 1});
    states[17][2] = odd;
    const std::vector<Result> got = evaluate(plan_of("residuals", columns.size()), columns, states);
    for (std::size_t state = 0; state < states.size(); ++state) {
      const double residual = 2 + states[state][2];
      EXPECT_TRUE(same(got[state].to_double(), 300 * residual * residual)) << state;
    }
    columns[1][150] = odd;
    const double residual = 3 + 2 * odd;
    EXPECT_TRUE(same(evaluate(plan_of("residuals", columns.size()), columns, states)[3].to_double(),
                     299 * 25 + residual * residual));
  }
}

}  // namespace
}  // namespace prodstream::detail
