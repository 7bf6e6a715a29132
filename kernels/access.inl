// Moving numbers between memory and vectors, and between lanes. Include after lanes.inl.
// A `count` says how many lanes hold a state; the memory past those is never touched.

/// For a lambda that takes or gives vectors.
#undef PRODSTREAM_INLINED
#define PRODSTREAM_INLINED HWY_ATTR __attribute__((always_inline))

HWY_INLINE int lanes_for(std::int64_t states) {
  return static_cast<int>(std::min<std::int64_t>(lanes, states));
}

/// Holds a value in a register. Without it GCC loads a factor again for each instruction that uses
/// it, and fails to join two ANDs into one three-input instruction.
template <class Vector>
HWY_INLINE Vector in_register(Vector value) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm("" : "+v"(value.raw));
#endif
  return value;
}

/// The first `count` words, which may be none or more than a vector, and then zeros.
template <class Word>
HWY_INLINE Real load_first(const Word* from, int count) {
  const auto* doubles = reinterpret_cast<const double*>(from);
  if (count >= lanes) return load(doubles);
  if (count <= 0) return real(0);
#if HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(reals, count), reals, doubles);
#else
  double buffer[lanes] = {};
  std::memcpy(buffer, from, count * sizeof(double));
  return load(buffer);
#endif
}

HWY_INLINE void store_first(Real x, double* to, int count) {
  if (count >= lanes) return store(x, to);
  if (count <= 0) return;
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(x, hn::FirstN(reals, count), reals, to);
#else
  double buffer[lanes];
  store(x, buffer);
  std::memcpy(to, buffer, count * sizeof(double));
#endif
}

/// The vector that ends at `end`, with all but its last `fresh` lanes made neutral.
HWY_INLINE Real load_last(const double* end, std::int64_t fresh, double neutral) {
  const auto seen = hn::FirstN(reals, std::max<std::int64_t>(lanes - fresh, 0));
  return select(seen, real(neutral), load(end - lanes));
}

/// The lanes' sum. It may wrap, which SumOfLanes must not: for AVX-512, g++ adds signed integers.
HWY_INLINE std::uint64_t total_of(Bits values) {
  std::uint64_t parts[lanes];
  hn::StoreU(values, words, parts);
  std::uint64_t total = 0;
  for (const std::uint64_t part : parts) total += part;
  return total;
}

struct Pair {
  Real first;
  Real second;
};

/// The even lanes of a and then b, and their odd lanes.
HWY_INLINE Pair unzip(Real a, Real b) {
#if HWY_TARGET == HWY_SCALAR
  return {a, b};
#else
  return {hn::ConcatEven(reals, b, a), hn::ConcatOdd(reals, b, a)};
#endif
}

/// The lanes of a and then b, merged in neighbouring pairs.
template <class Chain>
HWY_INLINE Accumulator merge_neighbours(const Accumulator& a, const Accumulator& b) {
  const Pair hi = unzip(a.hi, b.hi);
  const Pair lo = unzip(a.lo, b.lo);
  const Pair exponent = unzip(as_real(a.exponent), as_real(b.exponent));
  return Chain::merge({hi.first, lo.first, as_bits(exponent.first)},
                      {hi.second, lo.second, as_bits(exponent.second)});
}

HWY_INLINE Pair load_pairs(const double* from, int count) {
  return unzip(load_first(from, 2 * count), load_first(from + lanes, 2 * count - lanes));
}

HWY_INLINE void store_pairs(Real first, Real second, double* to, int count) {
#if HWY_TARGET == HWY_AVX3
  // Highway 1.0 takes twice as many shuffles.
  const __m512i lower = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
  const __m512i upper = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
  store_first(Real{_mm512_permutex2var_pd(first.raw, lower, second.raw)}, to, 2 * count);
  store_first(Real{_mm512_permutex2var_pd(first.raw, upper, second.raw)}, to + lanes,
              2 * count - lanes);
#else
  double buffer[2 * lanes];
  hn::StoreInterleaved2(first, second, reals, count == lanes ? to : buffer);
  if (count != lanes) std::memcpy(to, buffer, count * 2 * sizeof(double));
#endif
}

/// A vector's lanes, for the rare work that goes state by state.
HWY_INLINE std::array<double, lanes> lanes_of(Real x) {
  std::array<double, lanes> values{};
  store(x, values.data());
  return values;
}

/// The vector of at(0), at(1) and so on. Plain loads beat the gather instruction.
template <class At>
HWY_INLINE Real pick(At at) {
#if HWY_TARGET == HWY_AVX3
  return Real{_mm512_setr_pd(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7))};
#elif HWY_TARGET == HWY_AVX2
  return Real{_mm256_setr_pd(at(0), at(1), at(2), at(3))};
#else
  double values[lanes];
  for (int lane = 0; lane < lanes; ++lane) values[lane] = at(lane);
  return load(values);
#endif
}

/// Calls visit(column) for each column in turn, with one row in each lane.
template <class Visit>
HWY_INLINE void for_each_column(const double* rows, int count, std::int64_t width,
                                std::int64_t stride, Visit visit) {
  if (count == lanes && width == 1 && stride == 1) {
    visit(load(rows));
  } else if (count == lanes && width == 2 && stride == 2) {
    const Pair columns = load_pairs(rows, lanes);
    visit(columns.first);
    visit(columns.second);
  } else {
    for (std::int64_t column = 0; column < width; ++column) {
      visit(pick([&](int lane) { return rows[std::min(lane, count - 1) * stride + column]; }));
    }
  }
}
