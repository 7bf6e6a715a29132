#include "kernels/binned_sums.hpp"

#include <algorithm>
#include <cfloat>

#include "tests/kernels/every_target.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/random_block.hpp"

namespace prodstream::detail::kernels {
namespace {

using Vector = std::vector<double>;

/// Adds runs of so many terms to two sums in turn, and merges those.
BinnedSum::Rounded sum_in_runs(const Vector& terms, std::size_t run) {
  std::array<BinnedSum, 2> sums;
  for (std::size_t first = 0; first < terms.size(); first += run) {
    const Products products{&terms[first], nullptr, &terms[first]};
    add_binned({&products, 1}, static_cast<int>(std::min(run, terms.size() - first)),
               &sums[first / run % 2]);
  }
  sums[0].merge(sums[1]);
  return sums[0].rounded();
}

TEST(BinnedSum, HasTheSameBitsInAnyOrderAndKeepsItsBound) {
  std::mt19937_64 random = seeded(31);
  for (int trial = 0; trial < 200; ++trial) {
    const int spread = std::array{1, 30, 120, 900}[trial % 4];
    const int lowest = std::uniform_int_distribution(-1080, 1000 - spread)(random);
    Vector terms(1 + random() % 300);
    for (double& term : terms) {
      term = std::ldexp(std::normal_distribution()(random),
                        lowest + static_cast<int>(random() % spread));
    }
    const BinnedSum::Rounded wanted = sum_in_runs(terms, terms.size());
    const double largest =
        std::fabs(std::ranges::max(terms, {}, [](double x) { return std::fabs(x); }));
    const double error = Exact::of(Op::sum, terms)
                             .apply(mpfr_sub, Exact(wanted.value))
                             .apply(mpfr_sub, Exact(wanted.remainder))
                             .to_double();
    EXPECT_LE(std::fabs(error), static_cast<double>(terms.size()) * std::ldexp(largest, -50));

    on_every_target([&] {
      std::ranges::shuffle(terms, random);
      const BinnedSum::Rounded got = sum_in_runs(terms, 1 + random() % 40);
      EXPECT_PRED2(same, got.value, wanted.value);
      EXPECT_PRED2(same, got.remainder, wanted.remainder);
    });
  }
}

TEST(BinnedSum, TheLongestRunOfTheLargestTermsOfABinDoesNotOverflow) {
  for (const double term : {0x1.fffffffffffffp19, -0x1.fffffffffffffp19, 0x1p20}) {
    const Vector terms(std::size_t{4} * BinnedSum::Run::most_terms, term);
    on_every_target([&] {
      EXPECT_EQ(sum_in_runs(terms, BinnedSum::Run::most_terms).value,
                term * static_cast<double>(terms.size()));
    });
  }
}

TEST(BinnedSum, TermsAtTheEdgesOfABinGiveTheSameBitsInAnyOrder) {
  for (const double edge : {0x1p19, -0x1p19, 0x1p20, -0x1p20}) {
    for (const double near : {std::nextafter(edge, 0), edge, std::nextafter(edge, 2 * edge)}) {
      for (const double other : {0.375, 0x1.234p25}) {
        Vector terms{0x1.5555p-60, near, other, -near};
        const BinnedSum::Rounded wanted = sum_in_runs(terms, terms.size());
        EXPECT_EQ(wanted.value, other);
        std::ranges::sort(terms);
        on_every_target([&] {
          do {
            EXPECT_EQ(sum_in_runs(terms, 1).remainder, wanted.remainder);
            EXPECT_EQ(sum_in_runs(terms, 2).remainder, wanted.remainder);
          } while (std::ranges::next_permutation(terms).found);
        });
      }
    }
  }
}

TEST(BinnedSum, AProductIsNotRoundedBeforeItIsAdded) {
  const Vector left{1 + 0x1p-30, -1};
  const Vector right{1 - 0x1p-30, 1};
  on_every_target([&] {
    const Products products{left.data(), right.data(), left.data()};
    BinnedSum sum;
    add_binned({&products, 1}, 2, &sum);
    EXPECT_EQ(sum.rounded().value, -0x1p-60);
  });
}

TEST(BinnedSum, InfinitiesAndNaNComeThrough) {
  on_every_target([] {
    for (const std::size_t run : {1, 3}) {
      EXPECT_EQ(sum_in_runs({1, -HUGE_VAL, 2}, run).value, -HUGE_VAL);
      EXPECT_EQ(sum_in_runs({1, DBL_MAX, 2}, run).value, HUGE_VAL);
      EXPECT_TRUE(std::isnan(sum_in_runs({HUGE_VAL, -HUGE_VAL, 2}, run).value));
      EXPECT_TRUE(std::isnan(sum_in_runs({1, 2, NAN}, run).value));
    }
  });
}

}  // namespace
}  // namespace prodstream::detail::kernels
