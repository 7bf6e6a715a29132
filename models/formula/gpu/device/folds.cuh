#pragma once

// One thread's folds of one state. A group of rows goes through a trial, which is quick, and counts
// only if it holds. Otherwise the group's factors go one by one through add(), which takes any.
//
// A factor is a pointer to its mantissa, which its exponent follows if it has one.

#include "models/formula/gpu/task.hpp"

namespace prodstream::detail::formula {

using scalar::Accumulator;

template <Base ExponentBase>
class ProductFold {
 public:
  static constexpr bool is_sum = false;

  __forceinline__ void begin_trial() {
    trial_ = quick_;
    chain_ = {};
    split_ = {};
  }
  __forceinline__ void try_factor(const double* factor) {
    chain_.step(trial_, factor[0]);
    chain_.watch(scalar::as_bits(trial_.hi));
    if constexpr (scaled) scalar::add_power(split_, factor[1]);
  }
  __forceinline__ bool end_trial() const {
    // Settling needs room above the value.
    return chain_.holds() && fabs(trial_.hi) < 0x1p1020 && PowerSum::takes(split_);
  }
  __forceinline__ void accept_trial(int count) {
    quick_ = chain_.settle(trial_);
    if constexpr (scaled) powers_.add(split_, count);
  }

  __forceinline__ void add(const double* factor) {
    scalar::Product::step(full_range_, factor[0]);
    if constexpr (scaled) powers_.add(factor[1]);
  }
  /// Call it after each group that went through add().
  __forceinline__ void settle() { full_range_ = scalar::Product::settle(full_range_); }

  __forceinline__ Accumulator total() const {
    const Accumulator value = merge(full_range_, scalar::OptimisticProduct::finish(quick_));
    if constexpr (!scaled) return value;
    const scalar::BinaryPower power =
        scalar::in_base_two(ExponentBase, powers_.high(), powers_.low(), powers_.fraction());
    return merge(value,
                 powers_.product(scalar::two_to_the(power.fraction), power.coarse, power.fine));
  }
  static __forceinline__ Accumulator merge(const Accumulator& a, const Accumulator& b) {
    return MergeProducts()(a, b);
  }
  /// Returns false if the total is not exact.
  static __forceinline__ bool finish(Accumulator& /*total*/) { return true; }

 private:
  static constexpr bool scaled = ExponentBase != Base::none;

  Accumulator quick_ = scalar::OptimisticProduct::start();
  Accumulator full_range_ = scalar::Product::start();
  PowerSum powers_;

  Accumulator trial_;
  scalar::OptimisticProduct chain_;
  scalar::SplitPowers split_;
};

/// A trial adds its terms to an anchor of 1.5 * 2^k. Let each term be 0, or have a size from
/// 2^(k-49) up to 2^(k-7). Then 32 of them leave the sum in the anchor's binade, so two
/// subtractions give what each addition dropped. Those parts are multiples of 2^(k-101), and add up
/// to 2^(k-48) at most, so one double holds their sum. Nothing is lost, in four operations a term.
class SumFold {
 public:
  static constexpr bool is_sum = true;

  __forceinline__ void begin_trial() {
    hi_ = anchor();
    lo_ = 0;
    largest_ = 0;
    least_ = ~0U;
  }
  __forceinline__ void try_factor(const double* term) {
    const double sum = hi_ + *term;
    lo_ += *term - (sum - hi_);
    hi_ = sum;
    const std::uint64_t size = scalar::as_bits(*term) * 2;
    largest_ = ::max(largest_, static_cast<unsigned>(size >> 32));
    least_ = ::min(least_, static_cast<unsigned>((size - 1) >> 32));  // A zero wraps around.
  }
  __forceinline__ bool end_trial() {
    const unsigned largest = largest_ >> 21;
    const bool holds = largest < field_ - 7 && least_ >> 21 >= field_ - 49;
    hi_ -= anchor();
    // The next group may be 256 times as large as this one. No anchor nears overflow or underflow.
    if (largest > 0) field_ = ::min(::max(largest + 16, 128U), 1023U + 950);
    return holds;
  }
  __forceinline__ void accept_trial(int /*count*/) {
    scalar::TripleSum::step(sum_, hi_);
    scalar::TripleSum::step(sum_, lo_);
  }

  __forceinline__ void add(const double* term) {
    const bool may_overflow =
        fabs(*term) >= scalar::TripleSum::safe_size && scalar::is_finite(*term);
    scalar::TripleSum::step(sum_, may_overflow ? 0 : *term);
    if (may_overflow) sum_.exponent = scalar::as_bits(__builtin_nan(""));
  }
  __forceinline__ void settle() {}

  __forceinline__ Accumulator total() const { return sum_; }
  static __forceinline__ Accumulator merge(const Accumulator& a, const Accumulator& b) {
    return scalar::TripleSum::merge(a, b);
  }
  static __forceinline__ bool finish(Accumulator& total) {
    const bool finite = scalar::is_finite(total.hi);
    const bool lost = finite && isnan(scalar::TripleSum::third(total));
    if (lost || !finite) total = {total.hi, 0, 0};
    return !lost;
  }

 private:
  __forceinline__ double anchor() const {
    return __hiloint2double(static_cast<int>(field_ << 20 | 1U << 19), 0);
  }

  Accumulator sum_ = scalar::TripleSum::start();
  unsigned field_ = 1023 + 22;  ///< The anchor's exponent field: k + 1023.

  double hi_;
  double lo_;
  // High words without their sign, so that the exponent field is on top.
  unsigned largest_;
  unsigned least_;
};

/// The fold of one output, with its places among a factor's and a state's values.
template <class Fold, int Output, int Factor, int Prior>
struct OutputFold : Fold {
  static constexpr int output = Output;
  static constexpr int factor = Factor;
  static constexpr int prior = Prior;  ///< -1 for none.
};

template <class... Outputs>
struct FoldList {
  static constexpr bool has_sum = false;
  template <class Visit>
  __forceinline__ void each(Visit /*visit*/) {}
};

template <class First, class... Others>
struct FoldList<First, Others...> {
  static constexpr bool has_sum = First::is_sum || FoldList<Others...>::has_sum;

  First first;
  FoldList<Others...> others;

  template <class Visit>
  __forceinline__ void each(Visit visit) {
    visit(first);
    others.each(visit);
  }
};

}  // namespace prodstream::detail::formula
