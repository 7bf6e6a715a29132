// Folding rows into products.

#include <algorithm>
#include <array>
#include <cstring>

#include "common/number/range_flags.hpp"
#include "kernels/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::kernels::HWY_NAMESPACE {
namespace {

#include "kernels/lanes.inl"

#include "kernels/access.inl"

#include "kernels/partials.inl"

#include "kernels/unscaled.inl"

#include "kernels/fold.inl"

/// Likelihoods are mostly below 1, so long chains start high.
constexpr int head_start = 640;
using LongProduct = UnscaledProduct<head_start>;

/// Rows up to this width are first tried with no scaling at all.
constexpr std::int64_t short_width = 64;

struct ShortProduct : UnscaledProduct<1> {
  static HWY_INLINE Accumulator merge(const Accumulator& a, const Accumulator& b) {
    const Accumulator merged = UnscaledProduct::merge(a, b);
    return {merged.hi, merged.lo, bits(0)};
  }
};

/// Rows that are read side by side defeat the processor's own prefetching. So where a call has this
/// many factors, which may well lie beyond the second cache, they are fetched this far ahead.
constexpr std::int64_t many_factors = 32 << 10;
constexpr std::int64_t fetch_distance = 1024;

/// A chain's first two factors cost two instructions, where each later one costs three.
template <bool FetchAhead>
HWY_INLINE Accumulator fold_short(const double* rows, int count, std::int64_t width,
                                  std::int64_t stride) {
  const auto fetch = [&](std::int64_t column) PRODSTREAM_INLINED {
    if constexpr (FetchAhead) {
#pragma GCC unroll 8
      for (int at = 0; at < lanes * lanes; at += 8) {
        hwy::Prefetch(rows + fetch_distance + column * lanes + at);
      }
    }
  };
  if (width < lanes) {
    Accumulator value{real(1), real(0), bits(0)};
    for_each_column(rows, count, width, stride,
                    [&](Real factor) PRODSTREAM_INLINED { multiply_unscaled(value, factor); });
    return value;
  }
  const double* starts[lanes];
#pragma GCC unroll 8
  for (int i = 0; i < lanes; ++i) starts[i] = rows + std::min(i, count - 1) * stride;
  Accumulator values[lanes];
  if constexpr (lanes > 1) {
    if (width == lanes) {
#pragma GCC unroll 4
      for (int i = 0; i < lanes; i += 2) {
        const Pair halves = unzip(load(starts[i]), load(starts[i + 1]));
        values[i / 2] = two_product(halves.first, halves.second);
      }
      return merge_rows<ShortProduct, (lanes + 1) / 2>(values, lanes);
    }
  }
  const std::int64_t last = std::max<std::int64_t>((width - 1) / lanes, 1) * lanes;
#pragma GCC unroll 8
  for (int i = 0; i < lanes; ++i) {
    values[i] =
        two_product(in_register(load(starts[i])), load_last(starts[i] + width, width - last, 1));
  }
  fetch(0);
  for (std::int64_t at = lanes; at != last; at += lanes) {
    fetch(at);
    step_all<ShortProduct>(values, starts, at);
  }
  fetch(last);
  return merge_rows<ShortProduct, lanes>(values, lanes);
}

template <bool FetchAhead>
HWY_NOINLINE bool fold_short_states(const Source rows, std::int64_t states, Partials out) {
  Real sum = real(0);  // It is finite for as long as each value is.
  const auto fold_vector = [&](std::int64_t state, int count) PRODSTREAM_INLINED {
    const Accumulator value = ShortProduct::normalise(
        fold_short<FetchAhead>(rows.values + state * rows.stride, count, rows.width, rows.stride));
    sum = sum + value.hi;
    store_products(value, rows.extras, out, state, count);
  };
  std::int64_t state = 0;
  for (; state + lanes <= states; state += lanes) fold_vector(state, lanes);
  if (state < states) fold_vector(state, lanes_for(states - state));
  return all(is_finite(sum));
}

/// Tries the longest unscaled runs first, then shorter ones, and at last splits every factor.
HWY_INLINE void fold_stretch(const Source& rows, std::int64_t states, Partials out,
                             bool fetch_ahead) {
  const std::int64_t width = rows.width;
  const std::int64_t exponent = typical_exponent(rows.values, width);
  if (width <= short_width && std::abs(exponent * width) < 850 && stays_in_range([&]() HWY_ATTR {
        return fetch_ahead ? fold_short_states<true>(rows, states, out)
                           : fold_short_states<false>(rows, states, out);
      })) {
    return;
  }
  const auto emit =
      [powers = rows.extras, out](const Accumulator& value, std::int64_t state, int count)
          PRODSTREAM_INLINED { store_products(value, powers, out, state, count); };
  const std::int64_t lane_steps = width < lanes ? width : width / lanes + 1;
  for (const int steps : {32, 12, 4}) {
    const std::int64_t drift = exponent * std::min<std::int64_t>(lane_steps, steps);
    if (drift > -head_start - 800 && drift < 1024 - head_start && stays_in_range([&]() HWY_ATTR {
          return fold_states(LongProduct{steps}, rows, states, emit);
        })) {
      return;
    }
  }
  fold_states(Product(), rows, states, emit);
}

void products_entry(const Source& rows, std::int64_t states, Partials out) {
  const std::int64_t stretch = stretch_for(rows.width);
  const bool fetch_ahead = rows.stride == rows.width && states * rows.width >= many_factors;
  for (std::int64_t first = 0; first < states; first += stretch) {
    const Partials to = skip_states(Op::product, out, first);
    const std::int64_t count = std::min(stretch, states - first);
    fold_stretch(skip_states(Op::product, rows, first), count, to, fetch_ahead);
  }
}

}  // namespace
}  // namespace prodstream::detail::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail::kernels {

HWY_EXPORT(products_entry);

void fold_products(const Source& rows, std::int64_t states, Partials out) {
  HWY_DYNAMIC_DISPATCH(products_entry)(rows, states, out);
}

}  // namespace prodstream::detail::kernels
#endif
