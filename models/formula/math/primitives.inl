// The primitives of a plan that are more than one instruction, written once for every SIMD target
// and the GPU. Each `ordinary_` one has the bits of its namesake on a narrower range, and is
// quicker. The polynomials are minimax fits.
//
// Include this inside a namespace that has what arithmetic.inl asks for, the tables, and:
//   PRODSTREAM_SERIES           declares a long array of coefficients
//   PRODSTREAM_UNROLLED         unrolls the next loop
//   look_up(table, index)       the entry that the low four bits name
//   root_power(power, shifted)  2^power if that is normal, where `shifted` is power + root_offset
//   held_size(x, limit)         abs(x) if it is below the limit, and else from there to limit + 1
//   less_1024(field)            a number of 12 bits, less 1024
//   at_most_one(x)              x with its size held to 1, which it passes by a few last places

/// The ordinary exponentials take sizes below this.
constexpr double ordinary_exponent = 704;
constexpr double log2_e = 0x1.71547652b82fep0;
/// Adding this rounds to a whole number, and leaves it in the low bits.
constexpr double rounding_offset = 0x1.8p52;
/// The same for a multiple of 1/256.
constexpr double root_offset = rounding_offset / root_count;

/// The coefficients begin with the constant one.
template <int Count>
PRODSTREAM_LANEWISE Real horner(Real x, const double (&coefficients)[Count]) {
  Real sum = real(coefficients[Count - 1]);
  PRODSTREAM_UNROLLED
  for (int order = Count - 2; order >= 0; --order) sum = fused(sum, x, real(coefficients[order]));
  return sum;
}

// NaN if either is; of two zeros, the second.
PRODSTREAM_LANEWISE Real minimum(Real a, Real b) { return select(a == a, select(a < b, a, b), a); }
PRODSTREAM_LANEWISE Real maximum(Real a, Real b) { return select(a == a, select(b < a, a, b), a); }

/// a / b to the bit, by a theorem of Markstein's, if b's size is within 2^200 of 1 and that of
/// `estimate`, which is a * inverse, within 2^700.
PRODSTREAM_LANEWISE Real corrected_quotient(Real a, Real minus_b, Real inverse, Real estimate) {
  return fused(fused(minus_b, estimate, a), inverse, estimate);
}

PRODSTREAM_LANEWISE Real parabola(Real x, Real centre, Real scale, Real offset) {
  return fused((x - centre) * scale, x - centre, offset);
}

/// An exponential as 2^power * (1 + excess), where `shifted` is power + root_offset.
struct Growth {
  Real power;
  Real shifted;
  Real excess;

  [[nodiscard]] PRODSTREAM_LANEWISE Real ordinary_value() const {
    const Real root = root_power(power, shifted);
    return fused(root, excess, root);
  }
  /// In two halves, since 2^power may not be a double itself.
  [[nodiscard]] PRODSTREAM_LANEWISE Real value() const {
    const Real half = fused(power, real(0.5), real(rounding_offset));
    const Real whole = half - real(rounding_offset);
    return Growth{power - whole, shifted - whole, excess}.ordinary_value() *
           as_real(shift_left<52>(as_bits(half) + bits(1023)));
  }
};

/// (e^rest - 1) / rest, for a rest of at most ln(2) / 512.
PRODSTREAM_LANEWISE Real growth_rate(Real rest) {
  constexpr double terms[] = {1, 0.5, 0x1.5555571de4f61p-3, 0x1.55555p-5};
  return horner(rest, terms);
}

/// Of e^(x + tail). A tail of -0 costs nothing.
PRODSTREAM_LANEWISE Growth growth_of_e(Real x, Real tail) {
  const Real shifted = fused(x, real(log2_e), real(root_offset));
  const Real power = shifted - real(root_offset);
  const Real rest = fused(power, real(-ln2_lo), fused(power, real(-ln2_hi), x)) + tail;
  return {power, shifted, rest * growth_rate(rest)};
}

PRODSTREAM_LANEWISE Growth growth_of_two(Real x) {
  const Real shifted = x + real(root_offset);
  const Real power = shifted - real(root_offset);
  const Real rest = x - power;
  constexpr double terms[] = {0x1.62e42fefa39b9p-1, 0x1.ebfbdff82c58fp-3, 0x1.c6b090da1e082p-5,
                              0x1.3b2abp-7};
  return {power, shifted, rest * horner(rest, terms)};
}

/// Holds an exponent to a range whose ends give 0 and inf. NaN stays.
PRODSTREAM_LANEWISE Real held_exponent(Real x) {
  return select(x < real(-1100), real(-1100), select(real(1100) < x, real(1100), x));
}

PRODSTREAM_LANEWISE Real ordinary_exp_with_tail(Real x, Real tail) {
  return growth_of_e(x, tail).ordinary_value();
}
PRODSTREAM_LANEWISE Real exp_with_tail(Real x, Real tail) {
  return growth_of_e(held_exponent(x), tail).value();
}
PRODSTREAM_LANEWISE Real ordinary_exp(Real x) { return ordinary_exp_with_tail(x, real(-0.0)); }
PRODSTREAM_LANEWISE Real exp(Real x) { return exp_with_tail(x, real(-0.0)); }
PRODSTREAM_LANEWISE Real ordinary_exp2(Real x) { return growth_of_two(x).ordinary_value(); }
PRODSTREAM_LANEWISE Real exp2(Real x) { return growth_of_two(held_exponent(x)).value(); }

PRODSTREAM_LANEWISE Real decay(Real a, Real b) {
  const Real gap = magnitude(a - b);
  return ordinary_exp(real(0) - select(gap < real(700), gap, real(700)));
}

/// Beside the 1, the low part of ln 2 does not show, and nor does anything past a gap of 64.
PRODSTREAM_LANEWISE Real one_plus_decay(Real a, Real b) {
  const Real gap = held_size(a - b, 64);
  const Real shifted = fused(gap, real(-log2_e), real(root_offset));
  const Real power = shifted - real(root_offset);
  const Real rest = fused_sub(power, real(-ln2_hi), gap);
  return fused(root_power(power, shifted), fused(rest, growth_rate(rest), real(1)), real(1));
}

PRODSTREAM_SERIES log_terms[] = {
    -0x1.fffffffffffbfp-2, 0x1.55555555546fdp-2, -0x1.00000000db961p-2, 0x1.999999c86f7e7p-3,
    -0x1.55553d90acd6ap-3, 0x1.2490ec25d81d2p-3, -0x1.0078deefffcc9p-3, 0x1.cd7ef29367ea1p-4};
PRODSTREAM_SERIES log_tail_terms[] = {
    0x1.5555555555556p-2,  -0x1.ffffffffffe7fp-3, 0x1.9999999993796p-3,
    -0x1.5555555825afcp-3, 0x1.24924979ad226p-3,  -0x1.ffffc78a34fc8p-4,
    0x1.c718ea4b12361p-4,  -0x1.9a82c034087d2p-4, 0x1.7afa0d7bae4fcp-4};

/// log(x) = head + tail + (log(1 + rest) - rest), where 1 + rest = x * inverse / 2^(binade - 1024).
struct LogParts {
  Real head;
  Real tail;
  Real rest;
  Real inverse;
  Bits binade;

  [[nodiscard]] PRODSTREAM_LANEWISE Real sum() const {
    const Real series = horner(rest, log_terms);
    return head + fused(rest * rest, series, tail);
  }

  /// What `rounded`, which is sum(), lacks.
  [[nodiscard]] PRODSTREAM_LANEWISE Real beyond(Real rounded) const {
    const Accumulator second = two_product(rest * real(-0.5), rest);
    const Real both = head + second.hi;
    const Real series = horner(rest, log_tail_terms);
    const Real lost = (head - both) + second.hi + second.lo;
    return (both - rounded) + fused(rest * rest * rest, series, tail + lost);
  }

  /// For parts of 1 + x: what that sum lost adds lost / (1 + x).
  [[nodiscard]] PRODSTREAM_LANEWISE Real sum_for_one_plus(Real x) const {
    const Real lost = x - ((real(1) + x) - real(1));
    // The 4 keeps the largest binade's reciprocal from wrapping around.
    const Real share = lost * as_real(as_bits(inverse) + shift_left<52>(bits(1024 + 2) - binade));
    LogParts parts = *this;
    parts.tail = fused(share, fused(rest, real(-0.25), real(0.25)), tail);
    // The logarithm has the sign of x, which matters for -0.
    return as_real(as_bits(parts.sum()) | (as_bits(x) & as_bits(real(-0.0))));
  }
};

/// Of x * 2^-shift, for a positive x that is normal.
PRODSTREAM_LANEWISE LogParts log_parts(Real x, Real shift) {
  const Bits moved = as_bits(x) + bits((std::uint64_t{1024} << 52) - log_origin);
  const Bits interval = shift_right<48>(moved);
  const Bits binade = shift_right<52>(moved);
  const Real mantissa = as_real((moved & bits(~std::uint64_t{0} >> 12)) + bits(log_origin));
  const Real power = less_1024(binade) - shift;
  const Real inverse = look_up(log_inverses, interval);
  // Neither of these two rounds.
  const Real rest = fused(mantissa, inverse, real(-1));
  const Real coarse = fused(power, real(0x1.62e42fefa38p-1), look_up(log_heads, interval));
  const Real head = coarse + rest;
  const Real fine = fused(power, real(0x1.ef35793c7673p-45), look_up(log_tails, interval));
  return {head, (coarse - head) + rest + fine, rest, inverse, binade};
}

PRODSTREAM_LANEWISE LogParts any_log_parts(Real x) {
  const auto subnormal = x < real(0x1p-1022);
  return log_parts(select(subnormal, x * real(0x1p52), x), select(subnormal, real(52), real(0)));
}

/// log(x), given what it is for a positive, finite x.
PRODSTREAM_LANEWISE Real with_special_logs(Real x, Real ordinary) {
  const Real infinity = real(__builtin_huge_val());
  return select(real(0) < x, select(x < infinity, ordinary, x),
                select(x == real(0), real(0) - infinity, real(__builtin_nan(""))));
}

// The ordinary ones take the logarithm of a positive, normal number.
PRODSTREAM_LANEWISE Real ordinary_log(Real x) { return log_parts(x, real(0)).sum(); }
PRODSTREAM_LANEWISE Real log(Real x) { return with_special_logs(x, any_log_parts(x).sum()); }
PRODSTREAM_LANEWISE Real ordinary_log_tail(Real x, Real head) {
  return log_parts(x, real(0)).beyond(head);
}
PRODSTREAM_LANEWISE Real log_tail(Real x, Real head) { return any_log_parts(x).beyond(head); }
PRODSTREAM_LANEWISE Real ordinary_log1p(Real x) {
  return log_parts(real(1) + x, real(0)).sum_for_one_plus(x);
}
PRODSTREAM_LANEWISE Real log1p(Real x) { return with_special_logs(real(1) + x, ordinary_log1p(x)); }

PRODSTREAM_SERIES sin_terms[] = {
    -0x1.5555555555555p-3, 0x1.1111111111103p-7,  -0x1.a01a01a018352p-13, 0x1.71de3a5408fccp-19,
    -0x1.ae645571c436p-26, 0x1.6123f229d8ca4p-33, -0x1.ae4c7dd5bc7ebp-41, 0x1.89114398b4e96p-49};

/// sin(x - turns * pi), negated if the last bit of `parity` is set. That angle is at most pi / 2.
PRODSTREAM_LANEWISE Real reduced_sin(Real x, Real turns, Real parity) {
  Real angle = fused(turns, real(-0x1.921fb54442d18p+1), x);
  angle = fused(turns, real(-0x1.1a62633145c06p-53), angle);
  angle = fused(turns, real(-0x1.c1cd129024e08p-106), angle);
  const Real square = angle * angle;
  const Real series = horner(square, sin_terms);
  // Adding 0 makes sin(-0) come out as -0.
  const Real sine = at_most_one(fused(fused(angle, square, real(0)), series, angle));
  return as_real(as_bits(sine) ^ shift_left<63>(as_bits(parity)));
}

constexpr double inverse_pi = 0x1.45f306dc9c883p-2;

// These take sizes below 2^48.
PRODSTREAM_LANEWISE Real near_sin(Real x) {
  const Real shifted = fused(x, real(inverse_pi), real(rounding_offset));
  return reduced_sin(x, shifted - real(rounding_offset), shifted);
}
PRODSTREAM_LANEWISE Real near_cos(Real x) {
  const Real shifted = fused(x, real(inverse_pi), real(0.5)) + real(rounding_offset);
  return reduced_sin(x, shifted - real(rounding_offset) - real(0.5), shifted);
}
