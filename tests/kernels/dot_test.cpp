#include "kernels/dot.hpp"

#include <algorithm>
#include <array>
#include <cfloat>

#include "tests/kernels/every_target.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail::kernels {
namespace {

using Vector = std::vector<double>;

ExactDot add_words(const ExactDot& a, const ExactDot& b) {
  using Words = std::array<std::int64_t, sizeof(ExactDot) / sizeof(std::int64_t)>;
  auto sum = std::bit_cast<Words>(a);
  std::ranges::transform(sum, std::bit_cast<Words>(b), sum.begin(), std::plus());
  return std::bit_cast<ExactDot>(sum);
}

/// Checks both steps, as two ranks would take them. Returns whether the first was always enough.
bool check_dot(const Vector& x, const Vector& y) {
  Exact exact(0, 4400);
  for (std::size_t i = 0; i < x.size(); ++i) {
    exact.apply(mpfr_add, Exact(x[i], 106).apply(mpfr_mul, Exact(y[i], 53)));
  }
  const double wanted = exact.to_double();
  const std::int64_t cut = std::ssize(x) / 3;
  const auto parts = [&](auto dot) {
    return std::pair(dot(x.data(), y.data(), cut),
                     dot(x.data() + cut, y.data() + cut, std::ssize(x) - cut));
  };
  EXPECT_PRED2(same, rounded_value(std::apply(add_words, parts(exact_dot))), wanted);
  bool certain = true;
  on_every_target([&] {
    const auto [first, second] = parts(estimate_dot);
    const std::optional<double> value = certain_value(first + second);
    EXPECT_PRED2(same, value.value_or(wanted), wanted);
    certain = certain && value.has_value();
  });
  return certain;
}

TEST(Dot, OrdinaryDataNeedsOneStep) {
  std::mt19937_64 random = seeded(8);
  for (const int length : {1, 15, 16, 17, 511, 512, 5001, 20'000}) {
    Vector x(length);
    Vector y(length);
    for (Vector* vector : {&x, &y}) {
      for (double& value : *vector) value = std::normal_distribution()(random);
    }
    EXPECT_TRUE(check_dot(x, y)) << length;
  }
}

TEST(Dot, ProductsOfAnySizeThatAllButCancel) {
  std::mt19937_64 random = seeded(9);
  for (int trial = 0; trial < 300; ++trial) {
    const auto number = [&] {
      const int centre = std::array{0, -530, 500}[trial % 3];
      const int power = centre + std::uniform_int_distribution(-trial, trial)(random);
      return std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), power);
    };
    Vector x(trial % 50);
    Vector y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = i % 2 == 0 ? number() : y[i - 1] * (trial % 4 == 0 ? 1 : 3);
      y[i] = i % 2 == 0 ? number() : -x[i - 1] / (trial % 4 == 0 ? 1 : 3);
    }
    check_dot(x, y);
  }
}

/// Long vectors go in blocks, each of which first tries the scale of an earlier one.
TEST(Dot, LongVectorsWhoseScaleChanges) {
  std::mt19937_64 random = seeded(10);
  for (int trial = 0; trial < 48; ++trial) {
    Vector x(6000 + trial);
    Vector y(x.size());
    for (int i = 0; i < std::ssize(x); ++i) {
      const int power = std::array{0, i / 200, -i / 200, i == 5000 ? trial : 0}[trial % 4];
      x[i] = std::ldexp(std::uniform_real_distribution(trial % 3 - 1.0, 2.0)(random), power);
      y[i] = std::ldexp(std::uniform_real_distribution(1.0, 2.0)(random), (trial % 5 - 2) * 460);
    }
    EXPECT_TRUE(check_dot(x, y) || trial % 5 == 0) << trial;

    // What is left once the sum's first 53 bits are taken off tests the bound on the error.
    const double rounded = rounded_value(exact_dot(x.data(), y.data(), std::ssize(x)));
    x.push_back(rounded);
    y.push_back(std::ldexp(1.0, -trial) - 1);
    check_dot(x, y);
    y.back() = -1;
    check_dot(x, y);
  }
}

TEST(Dot, AnOddElementLateInALongVector) {
  for (const double odd : {HUGE_VAL, -HUGE_VAL, double{NAN}, DBL_MAX, -1e30, 0x1p-1074}) {
    Vector x(6000, 0.3);
    x[4500] = odd;
    check_dot(x, Vector(x.size(), 0.7));
  }
}

TEST(Dot, TiesAndTheEndsOfTheRange) {
  for (const double nudge : {-0x1p-1074, 0.0, 0x1p-1074}) {
    check_dot({1, 0x1p-53, nudge}, {1, 1, 0x1p-1074});
    check_dot({0x1p-1074, nudge}, {0.5, 0x1p-1074});
    check_dot({0x3p-1074, nudge}, {-0.5, 0x1p-1074});
    check_dot({DBL_MAX, 0x1p970, nudge}, {1, 1, 1});
  }
  check_dot({DBL_MAX, -1, DBL_MAX}, {DBL_MAX, 1, -DBL_MAX});
  check_dot({}, {});
}

TEST(Dot, InfinitiesAndNans) {
  check_dot({HUGE_VAL, 1, DBL_MAX}, {-1, 1, DBL_MAX});
  check_dot({HUGE_VAL, 1, 1}, {1, 1, -HUGE_VAL});
  check_dot({HUGE_VAL}, {0});
  check_dot({1, NAN}, {1, 1});
}

}  // namespace
}  // namespace prodstream::detail::kernels
