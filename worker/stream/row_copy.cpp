#include "worker/stream/row_copy.hpp"

#include <array>
#include <cmath>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/stream/row_copy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// With a `Known` width other than 0 the loops unroll, which halves a short row's instructions.
template <std::int64_t Known>
void copy_row(const double* from, std::int64_t width, double* to) {
  constexpr hn::CappedTag<double, 8> reals;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(reals));
  if constexpr (Known != 0) width = Known;
  std::int64_t at = 0;
  // The empty statements keep the compiler from turning the loops back into memcpy.
  for (; at + lanes <= width; at += lanes) {
    hn::StoreU(hn::LoadU(reals, from + at), reals, to + at);
    asm volatile("");
  }
  for (; at < width; ++at) {
    to[at] = from[at];
    asm volatile("");
  }
}

void fill_with_nan_entry(double* factors, std::size_t count) {
  constexpr hn::ScalableTag<double> reals;
  constexpr std::size_t lanes = hn::MaxLanes(reals);
  const auto nans = hn::Set(reals, NAN);
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + lanes <= count; at += lanes) hn::StoreU(nans, reals, factors + at);
  for (; at < count; ++at) factors[at] = NAN;
}

RowCopy row_copy_entry(std::int64_t width) {
  constexpr auto copies = []<std::size_t... Known>(std::index_sequence<Known...>) {
    return std::array<RowCopy, sizeof...(Known)>{copy_row<Known>...};
  }(std::make_index_sequence<65>());
  return copies[width < std::ssize(copies) ? width : 0];
}

}  // namespace prodstream::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail {

HWY_EXPORT(row_copy_entry);
HWY_EXPORT(fill_with_nan_entry);

void fill_with_nan(std::span<double> factors) {
  HWY_DYNAMIC_DISPATCH(fill_with_nan_entry)(factors.data(), factors.size());
}

RowCopy choose_row_copy(std::int64_t width) { return HWY_DYNAMIC_DISPATCH(row_copy_entry)(width); }

}  // namespace prodstream::detail
#endif
