// One term of a binned sum, on doubles or on vectors of them. Include it as arithmetic.inl is.

/// Adding an anchor rounds a term to a whole number of units, which its bits then count.
PRODSTREAM_LANEWISE void count_units(Real term, Real upper_anchor, Real lower_anchor, Bits& uppers,
                                     Bits& lowers) {
  const Real upper = term + upper_anchor;
  uppers = uppers + as_bits(upper);
  lowers = lowers + as_bits((term - (upper - upper_anchor)) + lower_anchor);
}
