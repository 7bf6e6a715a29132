// The functions of Real: within their stated errors, right at the special values, and with the same
// bits everywhere.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "tests/formulas/each_device.hpp"
#include "tests/formulas/formulas.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail {
namespace {

using symbolic::Real;
using Expression = std::function<Real(Real, Real)>;
using Reference = std::function<void(mpfr_ptr, mpfr_srcptr, mpfr_srcptr)>;
constexpr mpfr_rnd_t nearest = MPFR_RNDN;

#define UNARY(name) #name, [](Real a, Real) { return name(a); }
#define BINARY(name) #name, [](Real a, Real b) { return name(a, b); }

template <int (*Unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
void unary(mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr /*b*/) {
  Unary(to, a, nearest);
}
template <int (*Binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>
void binary(mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr b) {
  Binary(to, a, b, nearest);
}

class Function : public OnEachDevice {
 protected:
  /// The arguments differ by row, as far as the plan knows. There are enough rows for a GPU to try
  /// its fast path. A second output keeps the sign of 0, which a sum loses.
  std::vector<double> values_of(const Expression& function, const Table& arguments) {
    const formula::Plan plan = plan_for({Op::sum, Op::sum}, 1, 2, [&](Reals one, Reals p) {
      const Real value = function(p[0] * one[0], p[1] * one[0]);
      return std::vector{value, select(value == 0 && 1 / value < 0, 1, 0)};
    });
    const std::vector<Result> sums = evaluate(plan, {std::vector(32, 1.0)}, arguments);
    std::vector<double> values(arguments.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool negative_zero = sums[values.size() + i].mantissa != 0;
      values[i] = negative_zero
                      ? -0.0
                      : std::ldexp(sums[i].mantissa, static_cast<int>(sums[i].exponent) - 5);
    }
    return values;
  }

  /// A result below `least_size` may have the absolute error of that size.
  void expect_within(double allowed, const char* name, const Expression& function,
                     const Reference& reference, const Table& arguments,
                     double least_size = 0x1p-1022) {
    const std::vector<double> values = values_of(function, arguments);
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(exact, 80);
    std::pair<double, std::size_t> worst;
    for (std::size_t i = 0; i < values.size(); ++i) {
      mpfr_set_d(a, arguments[i][0], nearest);
      mpfr_set_d(b, arguments[i][1], nearest);
      reference(exact, a, b);
      const double wanted = mpfr_get_d(exact, nearest);
      double error = same(values[i], wanted) ? 0 : HUGE_VAL;
      if (mpfr_regular_p(exact) != 0 && std::isfinite(wanted) && std::isfinite(values[i])) {
        const long last_place =
            std::max<long>(mpfr_get_exp(exact) - 1, std::ilogb(least_size)) - 52;
        mpfr_sub_d(exact, exact, values[i], nearest);
        mpfr_mul_2si(exact, exact, -last_place, nearest);
        error = std::fabs(mpfr_get_d(exact, nearest));
      }
      worst = std::max(worst, {error, i});
    }
    const auto [error, i] = worst;
    EXPECT_LE(error, allowed) << std::hexfloat << name << "(" << arguments[i][0] << ", "
                              << arguments[i][1] << ") = " << values[i];
    RecordProperty(name, std::to_string(error));
  }

  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double any_bits() { return std::bit_cast<double>(random_()); }
  double of_size(double low, double high) { return between(-1, 1) * std::exp2(between(low, high)); }

  static std::vector<double> special_values() {
    std::vector<double> special{NAN};
    for (const double size : {0.0,        0x1p-1074,
                              0x1p-1022,  0x1p-54,
                              0.5,        1 - 0x1p-53,
                              1.0,        1 + 0x1p-52,
                              2.0,        3.0,
                              3.5,        8.0,
                              704.0,      709.78,
                              709.79,     710.47,
                              745.1,      745.2,
                              1024.0,     1074.0,
                              1076.0,     0x1p48,
                              0x1p52 + 1, 0x1p53,
                              0x1p1023,   0x1.fffffffffffffp1023,
                              HUGE_VAL}) {
      special.insert(special.end(), {size, -size});
    }
    return special;
  }

  /// The special values, and then draws: from the range, of any moderate size, and of any bits.
  Table singles(double low, double high) {
    Table table;
    for (const double a : special_values()) table.push_back({a, 0});
    for (int i = 0; i < draws; ++i) {
      table.push_back({i % 4 < 2   ? between(low, high)
                       : i % 8 < 7 ? of_size(-30, 10)
                                   : any_bits(),
                       0});
    }
    return table;
  }

  /// Every pair of special values, and then what `draw` gives.
  static Table pairs(const std::function<std::vector<double>(int kind)>& draw) {
    Table table;
    for (const double a : special_values()) {
      for (const double b : special_values()) table.push_back({a, b});
    }
    for (int i = 0; i < draws; ++i) table.push_back(draw(i % 3));
    return table;
  }

  Table any_pairs() {
    return pairs([&](int kind) {
      return kind == 0 ? std::vector{any_bits(), any_bits()}
                       : std::vector{of_size(-3, kind == 1 ? 3 : 60), of_size(-3, 3)};
    });
  }

 private:
  static constexpr int draws = 4000;

  std::mt19937_64 random_ = seeded(40);
};

INSTANTIATE_ON_EACH_DEVICE(Function);

TEST_P(Function, Exponentials) {
  expect_within(1.6, UNARY(exp), unary<mpfr_exp>, singles(-760, 720));
  expect_within(1.6, UNARY(exp2), unary<mpfr_exp2>, singles(-1090, 1030));
  expect_within(4, UNARY(expm1), unary<mpfr_expm1>, singles(-2, 2));
  const auto logistic = [](mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr /*b*/) {
    mpfr_neg(to, a, nearest);
    mpfr_exp(to, to, nearest);
    mpfr_add_ui(to, to, 1, nearest);
    mpfr_ui_div(to, 1, to, nearest);
  };
  expect_within(4, UNARY(expit), logistic, singles(-40, 40));
}

TEST_P(Function, TheMantissaOfASumOfExponentials) {
  Table table{{-HUGE_VAL, 3}, {1e300, -1e300}, {5, 5}};
  for (int i = 0; i < 10'000; ++i)
    table.push_back({0, i % 2 == 0 ? between(-70, 70) : of_size(-9, 2)});
  const auto reference = [](mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr b) {
    mpfr_sub(to, a, b, nearest);
    mpfr_setsign(to, to, 1, nearest);
    mpfr_exp2(to, to, nearest);
    mpfr_add_ui(to, to, 1, nearest);
  };
  expect_within(
      1.6, "exp2_sum", [](Real a, Real b) { return exp2_sum(a, b).mantissa; }, reference, table);
}

TEST_P(Function, Logarithms) {
  expect_within(0.8, UNARY(log), unary<mpfr_log>, singles(0.5, 2));
  expect_within(1, UNARY(log1p), unary<mpfr_log1p>, singles(-1, 1));
  expect_within(1, UNARY(log2), unary<mpfr_log2>, singles(0.5, 2));
  expect_within(1, UNARY(log10), unary<mpfr_log10>, singles(0.5, 2));
  const auto weighted_log = [](mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr b) {
    mpfr_log(to, b, nearest);
    mpfr_mul(to, to, a, nearest);
    if (mpfr_zero_p(a) && !mpfr_nan_p(b)) mpfr_set_zero(to, 1);
  };
  expect_within(4, BINARY(xlogy), weighted_log, any_pairs());
}

TEST_P(Function, Logaddexp) {
  const auto reference = [](mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr b) {
    if (mpfr_less_p(a, b) != 0) std::swap(a, b);
    MPFR_DECL_INIT(excess, 200);
    mpfr_sub(excess, b, a, nearest);
    if (mpfr_equal_p(a, b) != 0) mpfr_set_zero(excess, 1);
    mpfr_exp(excess, excess, nearest);
    mpfr_log1p(excess, excess, nearest);
    mpfr_add(to, a, excess, nearest);
  };
  expect_within(4, BINARY(logaddexp), reference, pairs([&](int kind) {
                  if (kind == 0) return std::vector{of_size(-5, 10), of_size(-5, 10)};
                  if (kind == 1) return std::vector{between(-2, 1), between(-3, 1)};
                  const double share = std::exp2(between(-60, 0));  // The two nearly cancel.
                  return std::vector{std::log(share), std::log1p(-share) * (1 + of_size(-30, 0))};
                }));
}

TEST_P(Function, Pow) {
  expect_within(2, BINARY(pow), binary<mpfr_pow>, pairs([&](int kind) {
                  if (kind == 0) return std::vector{of_size(-20, 20), std::round(between(-40, 40))};
                  const double x = kind == 1 ? 1 + of_size(-8, 0) : std::fabs(any_bits());
                  return std::vector{x, between(-750, 720) / std::log(x)};
                }));
  for (const double exponent : {-1.0, 0.5, 3.0, 4.0}) {
    Table table = singles(0, 4);
    for (auto& pair : table) pair[1] = exponent;
    expect_within(
        2, "constant pow", [=](Real a, Real) { return pow(a, exponent); }, binary<mpfr_pow>, table);
  }
}

TEST_P(Function, Angles) {
  Table table = singles(-7, 7);
  for (int i = 0; i < 2000; ++i) {
    table.push_back({std::round(of_size(0, 55)) * std::numbers::pi / (i % 2 == 0 ? 2 : 3), 0});
  }
  table.push_back({0x1.6ac5b262ca1ffp+849, 0});  // The double nearest to a multiple of pi / 2.
  expect_within(4, UNARY(sin), unary<mpfr_sin>, table);
  expect_within(4, UNARY(cos), unary<mpfr_cos>, table);
  expect_within(4, UNARY(tan), unary<mpfr_tan>, table);
  expect_within(4, UNARY(arctan), unary<mpfr_atan>, singles(-3, 3));
  expect_within(4, BINARY(arctan2), binary<mpfr_atan2>, any_pairs());
}

TEST_P(Function, Hyperbolics) {
  expect_within(4, UNARY(sinh), unary<mpfr_sinh>, singles(-3, 3));
  expect_within(4, UNARY(cosh), unary<mpfr_cosh>, singles(-712, 712));
  expect_within(4, UNARY(tanh), unary<mpfr_tanh>, singles(-2, 2));
  expect_within(4, BINARY(hypot), binary<mpfr_hypot>, any_pairs());
}

void normal_probability(mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr /*b*/) {
  MPFR_DECL_INIT(scaled, 120);
  mpfr_sqrt_ui(scaled, 2, nearest);
  mpfr_div(scaled, a, scaled, nearest);
  mpfr_neg(scaled, scaled, nearest);
  mpfr_erfc(to, scaled, nearest);
  mpfr_div_2ui(to, to, 1, nearest);
}

void log_normal_probability(mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr b) {
  const double x = mpfr_get_d(a, nearest);
  if (x < -1e4) {
    const long double square = static_cast<long double>(x) * x;
    mpfr_set_ld(
        to, -square / 2 - std::log(square * 2 * std::numbers::pi_v<long double>) / 2 - 1 / square,
        nearest);
  } else if (x > 0) {
    mpfr_neg(to, a, nearest);
    normal_probability(to, to, b);
    mpfr_neg(to, to, nearest);
    mpfr_log1p(to, to, nearest);
  } else {
    normal_probability(to, a, b);
    mpfr_log(to, to, nearest);
  }
}

TEST_P(Function, ErrorFunctions) {
  expect_within(4, UNARY(erf), unary<mpfr_erf>, singles(-3, 3));
  expect_within(4, UNARY(erfc), unary<mpfr_erfc>, singles(-2, 6));
  expect_within(4, UNARY(ndtr), normal_probability, singles(-8, 3));
  expect_within(4, UNARY(log_ndtr), log_normal_probability, singles(-5, 5));
}

TEST_P(Function, GammaFunctions) {
  const auto log_gamma = [](mpfr_ptr to, mpfr_srcptr a, mpfr_srcptr /*b*/) {
    int sign = 0;
    mpfr_lgamma(to, &sign, a, nearest);
  };
  Table positive = singles(0, 12);
  Table negative;
  std::erase_if(positive, [&](const auto& x) { return x[0] < 0 && (negative.push_back(x), true); });
  expect_within(4, UNARY(gammaln), log_gamma, positive, 0.25);
  expect_within(4, UNARY(digamma), unary<mpfr_digamma>, positive, 0.25);
  // Each gap between two poles has zeros.
  expect_within(
      4, "negative gammaln", [](Real a, Real) { return gammaln(a); }, log_gamma, negative, 16);
  expect_within(
      4, "negative digamma", [](Real a, Real) { return digamma(a); }, unary<mpfr_digamma>, negative,
      16);
}

TEST_P(Function, ArithmeticIsExact) {
  Table table = pairs([&](int kind) {
    if (kind == 0) return std::vector{any_bits(), any_bits()};
    // Quotients near a tie, and divisors whose reciprocals are the hardest to round.
    const double b = kind == 1 ? of_size(-210, 210) : 2 - std::round(between(1, 9)) * 0x1p-52;
    return std::vector{std::fma(between(1, 2), b, b * 0x1p-53), b};
  });
  for (int i = 0; i < 2000; ++i) {
    const double b = of_size(-3, 3);
    table.push_back({std::round(of_size(0, 56)) * b, b});
  }
  const auto expect_exact = [&](const char* name, const Expression& function,
                                double (*reference)(double, double)) {
    const std::vector<double> got = values_of(function, table);
    for (std::size_t i = 0; i < table.size(); ++i) {
      ASSERT_TRUE(same(got[i], reference(table[i][0], table[i][1])))
          << std::hexfloat << name << "(" << table[i][0] << ", " << table[i][1] << ") = " << got[i];
    }
  };
  const auto quotient = [](double a, double b) { return a / b; };
  expect_exact("divide", std::divides(), quotient);
  expect_exact(
      "divide by a parameter", [](Real a, Real b) { return a / formula::operands_of(b)[0]; },
      quotient);
  expect_exact(UNARY(sqrt), [](double a, double) { return std::sqrt(a); });
  expect_exact(UNARY(floor), [](double a, double) { return std::floor(a); });
  expect_exact(UNARY(sign), [](double a, double) { return a > 0 ? 1 : a < 0 ? -1 : std::fabs(a); });
  expect_exact(BINARY(min), [](double a, double b) { return a < b || std::isnan(a) ? a : b; });
  expect_exact(BINARY(remainder), [](double a, double b) {
    const double rest = std::fmod(a, b);
    return rest == 0 ? std::copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  });
}

TEST_P(Function, ExactCasesAreExact) {
  const auto at = [&](const char* /*name*/, const Expression& function,
                      const std::vector<double>& arguments) {
    Table table;
    for (const double a : arguments) table.push_back({a, 0});
    return values_of(function, table);
  };
  using Values = std::vector<double>;
  EXPECT_EQ(at(UNARY(exp), {0, 1e4, -1e19, 1.7e308}), (Values{1, HUGE_VAL, 0, HUGE_VAL}));
  EXPECT_EQ(at(UNARY(exp2), {-1074, 7, -0x1.8p48}), (Values{0x1p-1074, 128, 0}));
  EXPECT_EQ(at(UNARY(log2), {8, 0x1p-1074}), (Values{3, -1074}));
  EXPECT_EQ(at(UNARY(log10), {1000, 1e22}), (Values{3, 22}));
  EXPECT_EQ(at(UNARY(cos), {0, std::numbers::pi}), (Values{1, -1}));
  EXPECT_EQ(at(UNARY(sin), {std::numbers::pi / 2}), Values{1});
  EXPECT_EQ(at(UNARY(ndtr), {0, 50}), (Values{0.5, 1}));
  EXPECT_EQ(at(UNARY(gammaln), {1, 2}), (Values{0, 0}));
}

}  // namespace
}  // namespace prodstream::detail
