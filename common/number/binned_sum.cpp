#include "common/number/binned_sum.hpp"

namespace prodstream::detail {

BinnedSum::Rounded BinnedSum::rounded() const {
  if (not_finite_ != 0) return {std::isnan(not_finite_) ? NAN : not_finite_, 0};
  const int shift = power_of(bin_) - power_of(bin_ - 1);
  const Count whole = upper_ + (lower_ >> shift);
  const auto fraction = static_cast<std::int64_t>(lower_ & ((Count{1} << shift) - 1));
  const auto head = static_cast<double>(whole);
  const auto rest = static_cast<std::int64_t>(whole - static_cast<Count>(head));
  const scalar::Accumulator sum = scalar::two_sum(
      head, static_cast<double>(rest) + std::ldexp(static_cast<double>(fraction), -shift));
  return {std::ldexp(sum.hi, power_of(bin_)), std::ldexp(sum.lo, power_of(bin_))};
}

}  // namespace prodstream::detail
