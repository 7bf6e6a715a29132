// The primitives on one Highway target's vectors. Include this after lanes.inl.

#if HWY_TARGET == HWY_AVX3
// These use the forms with a mask, since GCC 12 warns of the undefined vector in the others.
constexpr __mmask8 every_lane = 0xff;

HWY_INLINE Real look_up(Table table, Bits index) {
  const double* values = tables.values[table];
  return Real{_mm512_permutex2var_pd(load(values).raw, index.raw, load(values + lanes).raw)};
}

/// Two look-ups in registers are quicker than one in memory.
HWY_INLINE Real root_power(Real power, Real shifted) {
  const Real coarse = look_up(coarse_roots, shift_right<4>(as_bits(shifted)));
  const Real root = fused(coarse, look_up(fine_roots, as_bits(shifted)), coarse);
  return Real{_mm512_maskz_scalef_pd(every_lane, root.raw, power.raw)};
}

HWY_INLINE Real held_size(Real x, double limit) {
  constexpr int smaller_magnitude_without_sign = 0b1010;  // NaN gives the other one.
  return Real{
      _mm512_maskz_range_pd(every_lane, x.raw, real(limit).raw, smaller_magnitude_without_sign)};
}
#else
/// By single loads, since a gather instruction takes twice as long on many processors.
HWY_INLINE Real gather(const double* values, Bits index) {
#if HWY_TARGET == HWY_AVX2
  const __m256i at = index.raw;
  return Real{_mm256_setr_pd(values[at[0]], values[at[1]], values[at[2]], values[at[3]])};
#else
  return hn::GatherIndex(reals, values, hn::BitCast(integers, index));
#endif
}

HWY_INLINE Real look_up(Table table, Bits index) {
  return gather(tables.values[table], index & bits(15));
}

HWY_INLINE Real root_power(Real /*power*/, Real shifted) {
  const Real root = gather(tables.lowered_roots, as_bits(shifted) & bits(root_count - 1));
  return as_real(as_bits(root) + shift_left<52 - root_bits>(as_bits(shifted)));
}

HWY_INLINE Real held_size(Real x, double limit) {
  return select(magnitude(x) < real(limit), magnitude(x), real(limit));
}
#endif

HWY_INLINE Real less_1024(Bits field) {
  return as_real(field | as_bits(real(0x1p52))) - real(0x1p52 + 1024);
}

HWY_INLINE Real at_most_one(Real x) {
  return select(real(1) < magnitude(x), hn::CopySign(real(1), x), x);
}

#define PRODSTREAM_LANEWISE HWY_INLINE
#define PRODSTREAM_SERIES constexpr double
#define PRODSTREAM_UNROLLED _Pragma("GCC unroll 16")
#include "models/formula/math/primitives.inl"
#undef PRODSTREAM_LANEWISE

HWY_INLINE Real truth(Condition condition) { return hn::IfThenElseZero(condition, real(1)); }
HWY_INLINE Condition is_inside(Real test, Real limit) { return magnitude(test) < limit; }

HWY_INLINE Real add(Real a, Real b) { return a + b; }
HWY_INLINE Real subtract(Real a, Real b) { return a - b; }
HWY_INLINE Real multiply(Real a, Real b) { return a * b; }
HWY_INLINE Real divide(Real a, Real b) { return hn::Div(a, b); }
HWY_INLINE Real negate(Real x) { return hn::Xor(x, real(-0.0)); }
HWY_INLINE Real root(Real x) { return hn::Sqrt(x); }
HWY_INLINE Real with_sign(Real a, Real b) { return hn::CopySign(a, b); }
HWY_INLINE Real less(Real a, Real b) { return truth(a < b); }
HWY_INLINE Real less_equal(Real a, Real b) { return truth(a <= b); }
HWY_INLINE Real equal(Real a, Real b) { return truth(a == b); }
HWY_INLINE Real not_equal(Real a, Real b) { return hn::IfThenZeroElse(a == b, real(1)); }
HWY_INLINE Real larger(Real a, Real b) {
#if HWY_TARGET == HWY_AVX3
  return Real{_mm512_mask_max_pd(a.raw, (a == a).raw, a.raw, b.raw)};
#else
  return maximum(a, b);
#endif
}
HWY_INLINE Real either(Real a, Real b) { return hn::Or(a, b); }
HWY_INLINE Real choose(Real test, Real inside, Real outside, Real limit) {
  return select(is_inside(test, limit), inside, outside);
}

/// Applies a function of doubles to each lane.
template <double (*Function)(double, double)>
HWY_INLINE Real by_lane(Real a, Real b) {
  double parts[2][lanes];
  store(a, parts[0]);
  store(b, parts[1]);
  for (int lane = 0; lane < lanes; ++lane)
    parts[0][lane] = Function(parts[0][lane], parts[1][lane]);
  return load(parts[0]);
}

#if HWY_TARGET == HWY_SCALAR
// Highway's own loses the sign of -0 there.
HWY_INLINE Real round_down(Real x) { return real(std::floor(x.raw)); }
#else
HWY_INLINE Real round_down(Real x) { return hn::Floor(x); }
#endif

// Whether all lanes may take a primitive's ordinary way.

HWY_INLINE bool are_ordinary_exponents(Real x) {
  return all(is_inside(x, real(ordinary_exponent)));
}
HWY_INLINE bool are_positive_and_normal(Real x) {
#if HWY_TARGET == HWY_AVX3
  constexpr int any_other_class = 0xff;
  return _mm512_fpclass_pd_mask(x.raw, any_other_class) == 0;
#else
  return all(both(real(0x1p-1022) <= x, x < real(HUGE_VAL)));
#endif
}
HWY_INLINE bool are_ordinary_for_log1p(Real x) { return are_positive_and_normal(real(1) + x); }
