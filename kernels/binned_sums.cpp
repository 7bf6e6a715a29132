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

template <bool Multiplies>
HWY_INLINE BinnedSum::Run count_run(const Products terms, int count, Real upper_anchor,
                                    Real both_anchors) {
  UnitCounts counts{bits(0), bits(0), bits(0)};
  int at = 0;
#pragma GCC unroll 4
  for (; at + lanes <= count; at += lanes) {
    __builtin_prefetch(terms.ahead + at, 0, 2);
    count_units(in_register(load(terms.left + at)),
                Multiplies ? in_register(load(terms.right + at)) : real(1), upper_anchor,
                both_anchors, counts);
  }
  if (at < count) {
    count_units(load_first(terms.left + at, count - at),
                Multiplies ? load_first(terms.right + at, count - at) : real(1), upper_anchor,
                both_anchors, counts);
    at += lanes;
  }
  const std::uint64_t strays = hn::GetLane(hn::MaxOfLanes(words, counts.strays));
  return {{total_of(counts.uppers), total_of(counts.lowers), strays}, at};
}

template <bool Multiplies>
HWY_INLINE void add_terms(const Products terms, int count, BinnedSum& sum) {
  const auto term = [=](int at) { return terms.left[at] * (Multiplies ? terms.right[at] : 1); };
  const auto count_all = [=](double upper_anchor, double both_anchors) {
    return count_run<Multiplies>(terms, count, real(upper_anchor), real(both_anchors));
  };
  sum.expect(term(0));
  sum.add(count, count_all, term);
}

void add_binned_entry(std::span<const Products> all, int count, BinnedSum* sums) {
  if (count == 0) return;
  for (const Products& terms : all) {
    if (terms.right != nullptr) {
      add_terms<true>(terms, count, *sums++);
    } else {
      add_terms<false>(terms, count, *sums++);
    }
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
