#include "kernels/dot.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/number/float_environment.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dot.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::kernels::HWY_NAMESPACE {
namespace {

#include "kernels/lanes.inl"

#include "kernels/access.inl"

/// The elements that are tried together, and done again together if their sums leave the range.
constexpr std::int64_t block = 128 * lanes;

/// Each lane's sum so far, with bounds on the sum's magnitude and on its error.
struct LaneSums {
  Accumulator sum;
  Real size;
  Real error;

  /// Adds a part that lies within `part_size`, and whose lo lies within 2^-45 of that.
  HWY_INLINE void add(const Accumulator& part, Real part_size, Real part_error) {
    const Accumulator merged = Sum::merge(part, sum);
    sum = two_sum(merged.hi, merged.lo);
    size = size + part_size;
    error = error + fused(size, real(0x1p-103), fused(part_size, real(0x1p-96), part_error));
  }
};

/// The sums keep the core too busy to run far enough ahead on its own.
HWY_INLINE void fetch_ahead(const double* x, const double* y) {
  hwy::Prefetch(x + 256);
  hwy::Prefetch(y + 256);
}

/// Adds at most a block of any products, at ten instructions a vector. Returns the greatest of the
/// lanes' sums of magnitudes.
HWY_INLINE double add_any(const double* x, const double* y, std::int64_t length, LaneSums& total) {
  constexpr int chains = 2;
  Accumulator sums[chains] = {Sum::start(), Sum::start()};
  Real sizes[chains] = {real(0), real(0)};
  const auto step = [&](int chain, Real a, Real b) PRODSTREAM_INLINED {
    const Accumulator product = two_product(a, b);
    sums[chain] = Sum::merge(product, sums[chain]);
    sizes[chain] = sizes[chain] + magnitude(product.hi);
  };
  std::int64_t next = 0;
  while (next + chains * lanes <= length) {
#pragma GCC unroll 2
    for (int chain = 0; chain < chains; ++chain, next += lanes) {
      fetch_ahead(x + next, y + next);
      step(chain, in_register(load(x + next)), in_register(load(y + next)));
    }
  }
  for (; next < length; next += lanes) {
    const int count = lanes_for(length - next);
    step(0, load_first(x + next, count), load_first(y + next, count));
  }
  // In at most 66 steps a chain's lo stays within 2^-46 of its size, and each rounds it twice.
  const Real size = sizes[0] + sizes[1];
  const std::int64_t steps = length / (chains * lanes) + 3;
  total.add(Sum::merge(sums[0], sums[1]), size, size * real(static_cast<double>(steps) * 0x1p-98));
  return hn::GetLane(hn::MaxOfLanes(reals, size));
}

/// Adds a block at five instructions a vector, or returns false. Each chain starts from 1.5 times
/// `binade`, a power of two. For as long as it keeps that exponent, the difference of two of its
/// sums is exact, and so shows what was rounded off the product between them.
HWY_INLINE bool add_in_binade(const double* x, const double* y, double binade, LaneSums& total) {
  constexpr int chains = 4;
  const Real start = real(1.5 * binade);
  Real sums[chains] = {start, start, start, start};
  Real rests[chains] = {real(0), real(0), real(0), real(0)};
  Bits changed = bits(0);
  for (std::int64_t next = 0; next < block;) {
#pragma GCC unroll 4
    for (int chain = 0; chain < chains; ++chain, next += lanes) {
      fetch_ahead(x + next, y + next);
      const Real a = in_register(load(x + next));
      const Real b = in_register(load(y + next));
      const Real sum = fused(a, b, sums[chain]);
      rests[chain] = rests[chain] + fused_sub(a, b, sum - sums[chain]);
      changed = in_register(changed | (as_bits(sum) ^ as_bits(start)));
      sums[chain] = sum;
    }
  }
  if (!hn::AllTrue(words, shift_right<52>(changed) == bits(0))) return false;
  // The first of these sums is exact. A chain's rest stays within 2^-48 of the binade, so the 128
  // steps err by 2^-101 of it each, and by 2^-107 in what they add.
  const Real hi = ((sums[0] - start) + (sums[1] - start)) + ((sums[2] - start) + (sums[3] - start));
  const Real lo = (rests[0] + rests[1]) + (rests[2] + rests[3]);
  total.add({hi, lo, bits(0)}, real(2 * binade), real(binade * 0x1p-93));
  return true;
}

void estimate_entry(const double* x, const double* y, std::int64_t length, DotEstimate* out) {
  LaneSums total{Sum::start(), real(0), real(0)};
  // The first block is cut short, since vectors that straddle two cache lines are slow to load.
  const auto misaligned = static_cast<int>(reinterpret_cast<std::uintptr_t>(x) / 8 % lanes);
  double binade = 0;  // One that would have held the latest block of add_any(), if there is any.
  for (std::int64_t next = 0; next < length;) {
    const std::int64_t count = std::min(length - next, next == 0 ? block - misaligned : block);
    if (count < block || binade == 0 || !add_in_binade(x + next, y + next, binade, total)) {
      const double size = add_any(x + next, y + next, count, total);
      const bool usable = size > 0x1p-900 && size < 0x1p900;
      binade = usable ? 8 * scalar::as_real(scalar::as_bits(size) & exponent_mask) : 0;
    }
    next += count;
  }

  Accumulator sum = total.sum;
  for (int left = lanes / 2; left > 0; left /= 2) sum = merge_neighbours<Sum>(sum, sum);
  sum = two_sum(sum.hi, sum.lo);
  // The last term is for products whose own rounding errors underflow.
  const Real error = fused(total.size, real(0x1p-100), total.error);
  *out = {hn::GetLane(sum.hi), hn::GetLane(sum.lo),
          hn::GetLane(hn::SumOfLanes(reals, error)) + static_cast<double>(length) * 0x1p-1022};
}

}  // namespace
}  // namespace prodstream::detail::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail::kernels {

HWY_EXPORT(estimate_entry);

DotEstimate estimate_dot(const double* x, const double* y, std::int64_t length) {
  const FloatEnvironment environment;
  DotEstimate estimate;
  HWY_DYNAMIC_DISPATCH(estimate_entry)(x, y, length, &estimate);
  return estimate;
}

DotEstimate operator+(const DotEstimate& a, const DotEstimate& b) {
  const FloatEnvironment environment;
  const DotEstimate x = environment.pin(a);
  const DotEstimate y = environment.pin(b);
  const scalar::Accumulator merged = scalar::Sum::merge({x.hi, x.lo, 0}, {y.hi, y.lo, 0});
  const scalar::Accumulator sum = scalar::two_sum(merged.hi, merged.lo);
  const double rounding = (std::fabs(x.hi) + std::fabs(y.hi)) * 0x1p-103;
  return environment.pin(DotEstimate{sum.hi, sum.lo, (x.error + y.error) + rounding});
}

std::optional<double> certain_value(const DotEstimate& estimate) {
  const FloatEnvironment environment;
  const auto [hi, lo, error] = environment.pin(estimate);
  // The margin covers the roundings of the error itself, and of these sums with lo.
  const double margin = 2 * error + std::fabs(lo) * 0x1p-50;
  const bool certain = std::isfinite(hi) && hi + (lo + margin) == hi && hi + (lo - margin) == hi;
  return environment.pin(certain) ? std::optional(hi) : std::nullopt;
}

ExactDot exact_dot(const double* x, const double* y, std::int64_t length) {
  const FloatEnvironment environment;
  ExactDot dot;
  for (std::int64_t i = 0; i < length; ++i) {
    if (!std::isfinite(x[i]) || !std::isfinite(y[i])) {
      const double product = x[i] * y[i];
      dot.plus_infinities |= product < 0 ? 0 : 1;
      dot.minus_infinities |= product > 0 ? 0 : 1;
      continue;
    }
    const Unpacked a = Unpacked::of(x[i]);
    const Unpacked b = Unpacked::of(y[i]);
    const __uint128_t product = static_cast<__uint128_t>(a.magnitude) * b.magnitude;
    const bool negative = a.negative != b.negative;
    dot.finite.add({static_cast<std::uint64_t>(product), a.power + b.power, negative});
    dot.finite.add({static_cast<std::uint64_t>(product >> 64), a.power + b.power + 64, negative});
    if ((i + 1) % (decltype(dot.finite)::additions / 2) == 0) dot.finite.carry();
  }
  dot.finite.carry();
  return environment.pin(dot);
}

double rounded_value(const ExactDot& dot) {
  if (dot.plus_infinities != 0) return dot.minus_infinities != 0 ? __builtin_nan("") : HUGE_VAL;
  if (dot.minus_infinities != 0) return -HUGE_VAL;
  const FloatEnvironment environment;
  auto finite = dot.finite;
  finite.carry();
  return environment.pin(environment.pin(finite.rounded()).to_double());
}

}  // namespace prodstream::detail::kernels
#endif
