// One term of a binned sum, on doubles or on vectors of them. Include it as arithmetic.inl is.

/// What BinnedSum::Run holds, for each lane.
struct UnitCounts {
  Bits uppers;
  Bits lowers;
  Bits strays;
};

/// Adding an anchor rounds the exact product to a whole number of units, which its bits then count.
/// The difference from both anchors is exact, and takes the upper units off again.
PRODSTREAM_LANEWISE void count_units(Real left, Real right, Real upper_anchor, Real both_anchors,
                                     UnitCounts& counts) {
  const Real upper = fused(left, right, upper_anchor);
  counts.uppers = counts.uppers + as_bits(upper);
  counts.lowers = counts.lowers + as_bits(fused(left, right, both_anchors - upper));
  counts.strays = counts.strays | (as_bits(upper) ^ as_bits(upper_anchor));
}
