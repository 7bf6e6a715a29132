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

  /// The term's size is below 2^51.
  PRODSTREAM_LANEWISE void add(Real term) {
    const Real whole = (term + fraction.hi + real(whole_offset)) - real(whole_offset);
    const Accumulator rest = two_sum(term, real(0) - whole);
    const Accumulator sum = two_sum(fraction.hi, rest.hi);
    fine = fine + whole;
    fraction = two_sum(sum.hi, sum.lo + rest.lo + fraction.lo);
  }
  PRODSTREAM_LANEWISE void add_product(Real a, Real b) {
    const Accumulator product = two_product(a, b);
    add(product.hi);
    add(product.lo);
  }
};

/// (high + low + fraction) * log2(base), to 2^-98. The first two are whole numbers: `low` is below
/// 2^31, and `high` a multiple of that.
PRODSTREAM_LANEWISE BinaryPower in_base_two(formula::Base base, Real high, Real low,
                                            Real fraction) {
  if (base != formula::Base::e) return {high, low, {fraction, real(0), bits(0)}};
  const Real head = real(0x1.71547652b82fep+0);
  const Accumulator largest = two_product(high, head);
  const Real coarse = (largest.hi + real(0x1.8p83)) - real(0x1.8p83);
  BinaryPower power{coarse, real(0), {real(0), real(0), bits(0)}};
  power.add(largest.hi - coarse);
  power.add(largest.lo);
  power.add_product(low, head);
  power.add_product(fraction, head);
  power.add_product(high, real(0x1.777d0ffda0d24p-56));
  power.add_product(low, real(0x1.777d0ffda0d24p-56));
  power.add(fraction * real(0x1.777d0ffda0d24p-56));
  power.add((high + low) * real(-0x1.60bb8a5442ab9p-110));
  return power;
}
