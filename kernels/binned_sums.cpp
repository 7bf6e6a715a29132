#include "kernels/binned_sums.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/binned_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::kernels::HWY_NAMESPACE {
namespace {

#include "kernels/lanes.inl"

#include "kernels/access.inl"

#define PRODSTREAM_LANEWISE HWY_INLINE
#include "common/number/binned_sum.inl"
#undef PRODSTREAM_LANEWISE

/// The larger of two words whose lower halves are 0.
HWY_INLINE Bits larger(Bits a, Bits b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Max(a, b);
#else
  const hn::Repartition<std::uint32_t, decltype(reals)> halves;
  return hn::BitCast(words, hn::Max(hn::BitCast(halves, a), hn::BitCast(halves, b)));
#endif
}

template <bool Multiplies>
HWY_INLINE BinnedSum::Run count_run(const BinnedSum& sum, const Products terms, int count) {
  const Real upper_anchor = real(sum.upper_anchor());
  const Real lower_anchor = real(sum.lower_anchor());
  Bits uppers = bits(0);
  Bits lowers = bits(0);
  Bits largest = bits(0);
  const auto take = [&](Real term) PRODSTREAM_INLINED {
    largest = larger(largest, as_bits(term) & bits(0x7fffffffULL << 32));
    count_units(term, upper_anchor, lower_anchor, uppers, lowers);
  };
  int at = 0;
#pragma GCC unroll 4
  for (; at + lanes <= count; at += lanes) {
    __builtin_prefetch(terms.ahead + at, 0, 2);
    const Real left = load(terms.left + at);
    take(in_register(Multiplies ? left * load(terms.right + at) : left));
  }
  if (at < count) {
    const Real left = load_first(terms.left + at, count - at);
    take(Multiplies ? left * load_first(terms.right + at, count - at) : left);
    at += lanes;
  }
  return {total_of(uppers), total_of(lowers), at,
          static_cast<unsigned>(hn::GetLane(hn::MaxOfLanes(words, largest)) >> 32)};
}

void add_binned_entry(std::span<const Products> all, int count, BinnedSum* sums) {
  using enum BinnedSum::Verdict;
  for (const Products& terms : all) {
    BinnedSum& sum = *sums++;
    const auto term = [&](int at) {
      return terms.left[at] * (terms.right != nullptr ? terms.right[at] : 1);
    };
    if (count > 0) sum.expect(term(0));
    BinnedSum::Verdict verdict = repeat;
    while (verdict == repeat) {
      verdict = sum.add(terms.right != nullptr ? count_run<true>(sum, terms, count)
                                               : count_run<false>(sum, terms, count));
    }
    for (int at = 0; verdict == not_finite && at < count; ++at) sum.add_if_not_finite(term(at));
  }
}

}  // namespace
}  // namespace prodstream::detail::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail::kernels {

HWY_EXPORT(add_binned_entry);

void add_binned(std::span<const Products> terms, int count, BinnedSum* sums) {
  HWY_DYNAMIC_DISPATCH(add_binned_entry)(terms, count, sums);
}

}  // namespace prodstream::detail::kernels
#endif
