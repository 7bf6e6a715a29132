#pragma once

// A sum whose bits do not depend on the order of its terms, at a fixed cost a term. This is Demmel
// and Nguyen's binning, with whole numbers in the bins.

#include "common/number/scalar.hpp"

namespace prodstream::detail {

namespace scalar {
#define PRODSTREAM_LANEWISE PRODSTREAM_ANYWHERE
#include "common/number/binned_sum.inl"
#undef PRODSTREAM_LANEWISE
}  // namespace scalar

/// Doubles are cut into bins of 50 bits, at fixed places. The sum keeps the bin of its largest term
/// and the one below, so each term is rounded to 2^-50 of the largest or finer. A term of 2^1020 or
/// more counts as infinite. It needs the default FloatEnvironment.
class BinnedSum {
 public:
  /// What count_units() has made of at most `most_terms` terms.
  struct Run {
    static constexpr int most_terms = 1 << 13;

    scalar::UnitCounts counts = {};
    int terms = 0;
  };

  /// Raises the anchors for a term that will be added, which mostly saves counting twice.
  PRODSTREAM_ANYWHERE void expect(double term) {
    if (const int needed = bin_for(size_of(term)); needed <= last_bin) raise_to(needed);
  }

  /// Adds so many terms. `count(upper_anchor, both_anchors)` gives their Run, which may have more
  /// zeros. `term(index)` gives one of them, and is called only if some may be too large for the
  /// bin.
  template <class CountUnits, class Term>
  PRODSTREAM_ANYWHERE void add(int terms, const CountUnits& count, const Term& term) {
    for (;;) {
      const Run run = count(upper_anchor(), upper_anchor() + lower_anchor());
      if (run.counts.strays >> (bin_bits - 1) == 0) return take(run);
      unsigned largest = 0;
      for (int index = 0; index < terms; ++index) {
        const unsigned size = size_of(term(index));
        largest = size > largest ? size : largest;
      }
      if (bin_for(largest) <= bin_) return take(run);
      if (bin_for(largest) > last_bin) break;
      raise_to(bin_for(largest));
    }
    for (int index = 0; index < terms; ++index) {
      if (bin_for(size_of(term(index))) > last_bin)
        not_finite_ += term(index) * __builtin_huge_val();
    }
  }

  PRODSTREAM_ANYWHERE void merge(BinnedSum other) {
    raise_to(other.bin_);
    other.raise_to(bin_);
    upper_ += other.upper_;
    lower_ += other.lower_;
    not_finite_ += other.not_finite_;
  }

  struct Rounded {
    double value;
    double remainder;  ///< What rounding took from the value.
  };
  [[nodiscard]] Rounded rounded() const;

 private:
  __extension__ using Count = __int128;

  static constexpr int bin_bits = 50;
  static constexpr int last_bin = 40;

  /// A bin counts units of 2 to this power. One bin holds the sizes from 2^-30 to 2^20.
  PRODSTREAM_ANYWHERE static int power_of(int bin) {
    return bin < 0 ? -1074 : bin_bits * bin - 1029;
  }
  /// The bits of 1.5 * 2^52 units.
  PRODSTREAM_ANYWHERE static std::uint64_t anchor_of(int bin) {
    return static_cast<std::uint64_t>(2 * (power_of(bin) + 1075) + 1) << 51;
  }
  /// The upper 32 bits of a term's magnitude.
  PRODSTREAM_ANYWHERE static unsigned size_of(double term) {
    return static_cast<unsigned>(scalar::as_bits(term) >> 32) & ~(1U << 31);
  }
  /// The lowest bin in which a term of this size is less than half of the next one's unit.
  PRODSTREAM_ANYWHERE static int bin_for(unsigned size) {
    return static_cast<int>(((size >> 20) + 7) / bin_bits);
  }

  /// It is 2^48 units more, so that a smaller term of either sign leaves its top 15 bits alone.
  [[nodiscard]] PRODSTREAM_ANYWHERE double upper_anchor() const {
    return scalar::as_real(anchor_of(bin_) + (std::uint64_t{1} << (bin_bits - 2)));
  }
  [[nodiscard]] PRODSTREAM_ANYWHERE double lower_anchor() const {
    return scalar::as_real(anchor_of(bin_ - 1));
  }

  PRODSTREAM_ANYWHERE void take(const Run& run) {
    const auto units = [&](std::uint64_t total, double anchor) {
      return static_cast<std::int64_t>(total - run.terms * scalar::as_bits(anchor));
    };
    upper_ += units(run.counts.uppers, upper_anchor());
    lower_ += units(run.counts.lowers, lower_anchor());
  }

  /// The earlier terms round to 0 in a higher bin, so the sum becomes what it would have been.
  PRODSTREAM_ANYWHERE void raise_to(int bin) {
    if (bin <= bin_) return;
    lower_ = bin == bin_ + 1 ? upper_ : 0;
    upper_ = 0;
    bin_ = bin;
  }

  Count upper_ = 0;
  Count lower_ = 0;
  double not_finite_ = 0;
  int bin_ = 0;
  [[maybe_unused]] int padding_ = 0;  ///< A sum travels as whole words.
};

}  // namespace prodstream::detail
