#include "common/number/binned_sum.hpp"

namespace prodstream::detail {
namespace {

double power_of_two(int power) {
  return scalar::as_real(static_cast<std::uint64_t>(power + 1023) << 52);
}

}  // namespace

BinnedSum::Rounded BinnedSum::rounded() const {
  if (not_finite_ != 0) return {std::isnan(not_finite_) ? NAN : not_finite_, 0};
  const int shift = power_of(bin_) - power_of(bin_ - 1);
  const Count whole = upper_ + (lower_ >> shift);
  const auto fraction = static_cast<std::int64_t>(lower_ & ((Count{1} << shift) - 1));
  const auto head = static_cast<double>(whole);
  const auto rest = static_cast<std::int64_t>(whole - static_cast<Count>(head));
  const scalar::Accumulator sum = scalar::two_sum(
      head, static_cast<double>(rest) + static_cast<double>(fraction) * power_of_two(-shift));
  // In two factors, since the lowest bin's unit is not a normal number.
  const auto in_units = [&](double count) {
    return count * power_of_two(power_of(bin_) + 8) * 0x1p-8;
  };
  return {in_units(sum.hi), in_units(sum.lo)};
}

}  // namespace prodstream::detail
