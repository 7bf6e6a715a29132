// Products at a fifth of Product's cost, for factors that keep runs of multiplications in range.
// Include after access.inl.

/// Its answer counts only if it is finite, and was made under stays_in_range(). Chains start from
/// 2^Binade and settle back there.
template <int Binade>
struct UnscaledProduct {
  static constexpr double neutral = 1;
  int steps;

  static HWY_INLINE Accumulator start() {
    return {as_real(bits(std::uint64_t{1023 + Binade} << 52)), real(0), bits(0) - bits(Binade)};
  }
  static HWY_INLINE void step(Accumulator& a, Real factor) { multiply_unscaled(a, factor); }
  static HWY_INLINE Accumulator merge(const Accumulator& a, const Accumulator& b) {
    return OptimisticProduct::merge(a, b);
  }

  /// As rescale(), but a hi that is tiny only moves as far as it can, and a zero keeps its sign.
  template <int To>
  static HWY_INLINE Accumulator move_to(const Accumulator& a) {
    static_assert(To > 0);
    const Real hi = a.hi - (real(0) - a.lo);
    const Real lo = a.lo - (hi - a.hi);
    const Bits field = as_bits(hn::Max(as_real(as_bits(a.hi) & bits(exponent_mask)),
                                       as_real(bits(std::uint64_t{To} << 52))));
    const Real scale = as_real(bits(std::uint64_t{2046 + To} << 52) - field);
    return {hi * scale, lo * scale, a.exponent + (shift_right<52>(field) - bits(1023 + To))};
  }
  static HWY_INLINE Accumulator settle(const Accumulator& a) { return move_to<Binade>(a); }
  static HWY_INLINE Accumulator finish(const Accumulator& a) { return move_to<1>(a); }

  static HWY_INLINE Accumulator normalise(const Accumulator& a) {
    const Real size = magnitude(a.hi);
    if (HWY_LIKELY(all(both(real(0x1p-1000) < size, size < real(0x1p1000))))) return rescale<-1>(a);
    return Product::normalise(finish(a));
  }
};

/// Whether a chain's answers may be stored. Product's always may.
template <class Chain>
HWY_INLINE bool is_trusted(const Accumulator& value) {
  return std::is_empty_v<Chain> || all(is_finite(value.hi));
}

/// A row's mean binary exponent, from four of its factors. If that predicts leaving the range, the
/// unscaled pass is skipped, since it would meet slow subnormals.
HWY_INLINE int typical_exponent(const double* row, std::int64_t width) {
  int sum = 0;
  for (int quarter = 0; quarter < 4 && width > 0; ++quarter) {
    const auto field = static_cast<int>(scalar::as_bits(row[width * quarter / 4]) >> 52 & 0x7ff);
    sum += field == 0 ? 0 : field - 1023;
  }
  return sum / 4;
}

/// The states that are tried together, and done again together if one of them leaves the range.
HWY_INLINE std::int64_t stretch_for(std::int64_t width) {
  return width <= 64 ? 256 : width <= 1024 ? 64 : 16;
}
