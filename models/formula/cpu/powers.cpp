#include "models/formula/cpu/powers.hpp"

#include <algorithm>
#include <cstring>

#include "common/number/exact_sum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/formula/cpu/powers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::formula::HWY_NAMESPACE {
namespace {

#include "kernels/lanes.inl"

#include "kernels/access.inl"

#define PRODSTREAM_LANEWISE HWY_INLINE
#include "models/formula/math/powers.inl"
#undef PRODSTREAM_LANEWISE

void add_powers_entry(std::span<const double> powers, PowerSum& sum) {
  SplitPowers split{bits(0), bits(0), bits(0)};
  std::size_t count = 0;
#pragma GCC unroll 4
  for (; count + lanes <= powers.size(); count += lanes) {
    add_power(split, in_register(load(&powers[count])));
  }
  if (count < powers.size()) {
    add_power(split, load_first(&powers[count], static_cast<int>(powers.size() - count)));
    count += lanes;
  }
  if (HWY_LIKELY(hn::AllTrue(words, shift_right<52>(split.strays) == bits(0)))) {
    sum.add({total_of(split.wholes), total_of(split.fractions), 0}, count);
  } else {
    // An impossible state is settled at its first row.
    for (std::size_t row = 0; row < powers.size() && !std::isnan(sum.special); ++row) {
      sum.add(powers[row]);
    }
  }
}

void write_products_entry(Base base, std::span<const PowerSum> sums, Partials out) {
  for (std::int64_t first = 0; first < std::ssize(sums); first += lanes) {
    const int count = lanes_for(std::ssize(sums) - first);
    double parts[5][lanes] = {};
    for (int lane = 0; lane < count; ++lane) {
      parts[0][lane] = sums[first + lane].high();
      parts[1][lane] = sums[first + lane].low();
      parts[2][lane] = sums[first + lane].fraction();
    }
    const BinaryPower power = in_base_two(base, load(parts[0]), load(parts[1]), load(parts[2]));
    const Accumulator root = two_to_the(power.fraction);
    store(root.hi, parts[0]);
    store(root.lo, parts[1]);
    store(as_real(root.exponent), parts[2]);
    store(power.coarse, parts[3]);
    store(power.fine, parts[4]);
    for (int lane = 0; lane < count; ++lane) {
      const std::int64_t state = first + lane;
      const scalar::Accumulator own{parts[0][lane], parts[1][lane],
                                    scalar::as_bits(parts[2][lane])};
      store_product(sums[state].product(own, parts[3][lane], parts[4][lane]),
                    out.values + state * partial_width, out.extras + state);
    }
  }
}

}  // namespace
}  // namespace prodstream::detail::formula::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail::formula {

HWY_EXPORT(add_powers_entry);
HWY_EXPORT(write_products_entry);

void add_powers(std::span<const double> powers, PowerSum& sum) {
  HWY_DYNAMIC_DISPATCH(add_powers_entry)(powers, sum);
}

void write_products(Base base, std::span<const PowerSum> sums, Partials out) {
  HWY_DYNAMIC_DISPATCH(write_products_entry)(base, sums, out);
}

}  // namespace prodstream::detail::formula
#endif
