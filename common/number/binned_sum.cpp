#include "common/number/binned_sum.hpp"

namespace prodstream::detail {
namespace {

/// For a power from -1074 to 1023. ldexp() would take most of the time of rounded().
double two_to_the(int power) {
  return scalar::as_real(power < -1022 ? std::uint64_t{1} << (power + 1074)
                                       : static_cast<std::uint64_t>(power + 1023) << 52);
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
      head, static_cast<double>(rest) + static_cast<double>(fraction) * two_to_the(-shift));
  const double unit = two_to_the(power_of(bin_));
  return {sum.hi * unit, sum.lo * unit};
}

}  // namespace prodstream::detail
