#pragma once

#include "common/number/scalar.hpp"
#include "models/formula/math/base.hpp"

namespace prodstream::detail {
namespace scalar {
#define PRODSTREAM_LANEWISE PRODSTREAM_ANYWHERE
#include "models/formula/math/powers.inl"
#undef PRODSTREAM_LANEWISE
}  // namespace scalar

namespace formula {

/// A shard's exponent stays below this size, so kernels::merge can take any number of shards.
constexpr std::int64_t largest_power = (std::int64_t{1} << 62) - (std::int64_t{1} << 52);

/// Turns value * 2^exponent into 0 or inf if the exponent is out of that range.
PRODSTREAM_ANYWHERE void saturate(double& value, std::int64_t& exponent) {
  if (exponent > -largest_power && exponent < largest_power) return;
  value *= exponent < 0 ? 0 : __builtin_huge_val();
  exponent = 0;
}

/// The product of base^power over some rows, as special * base^(whole + fraction()).
struct PowerSum {
  /// The most powers that one SplitPowers may hold.
  static constexpr int most_split = 1024;

  std::int64_t whole = 0;
  std::int64_t units = 0;  ///< Of 2^-51.
  double special = 1;      ///< Or else 0, inf or NaN.

  [[nodiscard]] PRODSTREAM_ANYWHERE double fraction() const {
    return static_cast<double>(units) * 0x1p-51;
  }

  /// `whole`, in two parts that are doubles.
  [[nodiscard]] PRODSTREAM_ANYWHERE double high() const {
    return static_cast<double>(whole >> 31 << 31);
  }
  [[nodiscard]] PRODSTREAM_ANYWHERE double low() const {
    return static_cast<double>(whole & 0x7fff'ffff);
  }

  [[nodiscard]] static PRODSTREAM_ANYWHERE bool takes(const scalar::SplitPowers& sums) {
    return sums.strays >> 52 == 0;
  }

  PRODSTREAM_ANYWHERE void add(const scalar::SplitPowers& sums, std::uint64_t count) {
    using namespace scalar;
    units += static_cast<std::int64_t>(sums.fractions - count * as_bits(fraction_offset));
    const std::int64_t carry = (units + (std::int64_t{1} << 50)) >> 51;
    units -= carry * (std::int64_t{1} << 51);
    whole += static_cast<std::int64_t>(sums.wholes - count * as_bits(whole_offset)) + carry;
    saturate(special, whole);
  }

  /// Takes any double.
  PRODSTREAM_ANYWHERE void add(double power) {
    if (!(std::fabs(power) < static_cast<double>(largest_power))) {
      special *= power < 0 ? 0 : power * __builtin_huge_val();
      return;
    }
    const double nearest = std::rint(power);
    whole += static_cast<std::int64_t>(nearest);
    scalar::SplitPowers rest{};
    scalar::add_power(rest, power - nearest);
    add(rest, 1);
  }

  /// The product, given its exponent of two as coarse + fine, and 2 to the rest of that.
  [[nodiscard]] PRODSTREAM_ANYWHERE scalar::Accumulator product(scalar::Accumulator root,
                                                                double coarse, double fine) const {
    auto exponent = static_cast<std::int64_t>(coarse) + static_cast<std::int64_t>(fine) +
                    static_cast<std::int64_t>(root.exponent);
    root.hi *= special;
    saturate(root.hi, exponent);
    return {root.hi, root.lo, static_cast<std::uint64_t>(exponent)};
  }
};

}  // namespace formula
}  // namespace prodstream::detail
