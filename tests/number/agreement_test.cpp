#include "common/number/agreement.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace prodstream::detail {
namespace {

double apart(Op op, double a, double b, double terms = 0) {
  return distance(op, 10, Result::from_double(a), Result::from_double(b),
                  Result::from_double(terms));
}

TEST(Agreement, TellsFloatsFromDoublesAndFromRoundNumbers) {
  const auto floats = [](const std::vector<double>& row) {
    return were_floats(significant_bits(row));
  };
  EXPECT_TRUE(floats({0.1F, -3, NAN, HUGE_VAL, 0}));
  EXPECT_FALSE(floats({0.1F, 0.1}));
  EXPECT_FALSE(floats({1, 2.5, 1000}));
  EXPECT_FALSE(floats({}));
}

TEST(Agreement, OfProductsGoesByTheirLogarithms) {
  EXPECT_DOUBLE_EQ(distance(Op::log_product, 10, Result::from_log(-90), Result::from_log(-91)),
                   0.01);
  EXPECT_DOUBLE_EQ(distance(Op::log_product, 1, Result::from_log(-1e30), Result::from_log(-2e30)),
                   1);
  EXPECT_EQ(apart(Op::product, 2, -2), HUGE_VAL);
  EXPECT_EQ(apart(Op::product, 0, 1e-300), HUGE_VAL);
  EXPECT_EQ(apart(Op::product, 0, -0.0), 0);
}

TEST(Agreement, OfSumsAllowsForTermsThatCancel) {
  EXPECT_DOUBLE_EQ(apart(Op::sum, -4, -5), 0.25);
  EXPECT_EQ(apart(Op::sum, 0, 1e-17), HUGE_VAL);
  EXPECT_DOUBLE_EQ(apart(Op::sum, 0, 1e-17, 10), 1e-18);
}

TEST(Agreement, OfSpecialValuesIsAllOrNothing) {
  for (const Op op : {Op::product, Op::sum}) {
    EXPECT_EQ(apart(op, NAN, NAN), 0);
    EXPECT_EQ(apart(op, HUGE_VAL, HUGE_VAL), 0);
    EXPECT_EQ(apart(op, NAN, 1), HUGE_VAL);
    EXPECT_EQ(apart(op, 1, HUGE_VAL), HUGE_VAL);
    EXPECT_EQ(apart(op, HUGE_VAL, -HUGE_VAL), HUGE_VAL);
  }
}

}  // namespace
}  // namespace prodstream::detail
