// The exponents of a product's factors. Each is rounded to a multiple of 2^-51, and those add
// exactly, so the total does not depend on how the rows were split. Include this after
// arithmetic.inl.

constexpr double whole_offset = 0x1.8p52;
constexpr double fraction_offset = 3;

/// The sums of the bits of powers' whole parts and fractions, each with its offset added.
struct SplitPowers {
  Bits wholes;
  Bits fractions;
  Bits strays;  ///< Its top 12 bits are set by a power whose size is not below 2^51.
};

PRODSTREAM_LANEWISE void add_power(SplitPowers& sums, Real power) {
  const Real whole = power + real(whole_offset);
  const Real fraction = power + (real(whole_offset + fraction_offset) - whole);
  sums.wholes = sums.wholes + as_bits(whole);
  sums.fractions = sums.fractions + as_bits(fraction);
  sums.strays = sums.strays | (as_bits(whole) ^ as_bits(real(whole_offset)));
}

/// 2^fraction as a normalised product, to 2^-100, for a fraction from -1/2 to 1/2.
PRODSTREAM_LANEWISE Accumulator two_to_the(const Accumulator& fraction) {
  Accumulator z = two_product(fraction.hi, real(ln2_hi));
  z.lo = fused(fraction.hi, real(ln2_lo), fused(fraction.lo, real(ln2_hi), z.lo));
  // Taylor's series times 22!, whose coefficients are all doubles. Its last terms need only one.
  double coefficient = 1;
  Accumulator sum{real(1), real(0), bits(0)};
  for (int order = 22; order > 14; --order) {
    coefficient *= order;
    sum.hi = fused(sum.hi, z.hi, real(coefficient));
  }
  for (int order = 14; order > 0; --order) {
    coefficient *= order;
    const Accumulator term = OptimisticProduct::merge(sum, z);
    sum.hi = real(coefficient) + term.hi;
    sum.lo = ((real(coefficient) - sum.hi) + term.hi) + term.lo;
  }
  return combine<Product>(sum, reciprocal({real(coefficient), real(0), bits(0)}));
}

/// An exponent of two, as coarse + fine + fraction. The first two are whole numbers.
struct BinaryPower {
  Real coarse;
  Real fine;
  Accumulator fraction;

  /// Moves the whole part of a term below 2^51 to `fine`, and returns the rest.
  PRODSTREAM_LANEWISE Real take_whole(Real term) {
    const Real whole = (term + real(whole_offset)) - real(whole_offset);
    fine = fine + whole;
    return term - whole;
  }
  PRODSTREAM_LANEWISE void add(Real term) { Sum::step(fraction, term); }
};

/// (high + low + fraction) * log2(base), to 2^-97. The first two are whole numbers: `low` is below
/// 2^31, and `high` a multiple of that.
PRODSTREAM_LANEWISE BinaryPower in_base_two(formula::Base base, Real high, Real low,
                                            Real fraction) {
  if (base != formula::Base::e) return {high, low, {fraction, real(0), bits(0)}};
  // log2(e), in three parts.
  const Real first = real(0x1.71547652b82fep+0);
  const Real second = real(0x1.777d0ffda0d24p-56);
  const Real third = real(-0x1.60bb8a5442ab9p-110);
  const Accumulator high_first = two_product(high, first);
  const Accumulator high_second = two_product(high, second);
  const Accumulator low_first = two_product(low, first);
  const Accumulator low_second = two_product(low, second);
  BinaryPower power{(high_first.hi + real(0x1.8p83)) - real(0x1.8p83), real(0),
                    two_product(fraction, first)};
  power.add(power.take_whole(high_first.hi - power.coarse));
  power.add(power.take_whole(high_first.lo));
  power.add(power.take_whole(high_second.hi));
  power.add(power.take_whole(low_first.hi));
  power.add(low_first.lo);
  power.add(low_second.hi);
  const Real least =
      fused(high + low, third, fused(fraction, second, low_second.lo)) + high_second.lo;
  power.fraction = two_sum(power.take_whole(power.fraction.hi), power.fraction.lo + least);
  return power;
}
