#include "models/formula/cpu/steps.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "models/formula/math/large_angles.hpp"
#include "models/formula/math/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/formula/cpu/steps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace prodstream::detail::formula::HWY_NAMESPACE {
namespace {

#include "kernels/lanes.inl"

#include "kernels/access.inl"

#include "models/formula/cpu/vector_math.inl"

/// The vectors of one turn of a loop.
constexpr int turn = lanes > 1 ? 2 : 1;
static_assert(padding % (turn * lanes) == 0);

template <bool Uniform>
struct Operand {
  HWY_INLINE explicit Operand(const double* values)
      : values_(values), same_(real(Uniform ? *values : 0)) {}
  HWY_INLINE Real operator[](int at) const { return Uniform ? same_ : load(values_ + at); }

 private:
  const double* values_;
  Real same_;
};

template <class... Operands>
constexpr int arity_of(Real (* /*function*/)(Operands...)) {
  return sizeof...(Operands);
}

template <auto Function, class... Operands>
HWY_INLINE void map(double* to, int count, Operands... operands) {
  for (int at = 0; at < count; at += turn * lanes) {
    const Real first = Function(operands[at]...);
    if constexpr (turn > 1) store(Function(operands[at + lanes]...), to + at + lanes);
    store(first, to + at);
  }
}

template <auto Function, unsigned Uniform>
HWY_INLINE void loop(const double* a, const double* b, const double* c, const double* d, double* to,
                     int count) {
  using A = Operand<(Uniform & 1) != 0>;
  using B = Operand<(Uniform & 2) != 0>;
  using C = Operand<(Uniform & 4) != 0>;
  using D = Operand<(Uniform & 8) != 0>;
  constexpr int arity = arity_of(Function);
  if constexpr (arity == 1) map<Function>(to, count, A(a));
  if constexpr (arity == 2) map<Function>(to, count, A(a), B(b));
  if constexpr (arity == 3) map<Function>(to, count, A(a), B(b), C(c));
  if constexpr (arity == 4) map<Function>(to, count, A(a), B(b), C(c), D(d));
}

/// The loop for `uniform`, if that is among those that are compiled.
template <auto Function, unsigned... Compiled>
Loop* one_of(unsigned uniform) {
  Loop* found = nullptr;
  ((found = uniform == Compiled ? loop<Function, Compiled> : found), ...);
  return found;
}

/// Takes the ordinary way up to the first vector that it cannot. Choosing anew for each would often
/// be mispredicted, as where the unused side of a select leaves a function's domain.
template <bool (*AreOrdinary)(Real), auto Ordinary, auto Full>
void ordinary_first(const double* a, const double* b, const double* c, const double* d, double* to,
                    int count) {
  if constexpr (arity_of(Full) == 1) b = a;  // It is not read, and may be null.
  int at = 0;
  for (; at < count; at += turn * lanes) {
    if (!AreOrdinary(load(a + at)) || !AreOrdinary(load(a + at + (turn - 1) * lanes))) break;
    loop<Ordinary, 0>(a + at, b + at, c, d, to + at, turn * lanes);
  }
  if (at < count) loop<Full, 0>(a + at, b + at, c, d, to + at, count - at);
}

/// A divider takes several times as long.
void divide_by_one_number(const double* a, const double* b, const double* c, const double* d,
                          double* to, int count) {
  if (!(std::fabs(*b) > 0x1p-200 && std::fabs(*b) < 0x1p200))
    return loop<divide, 2>(a, b, c, d, to, count);
  const Real divisor = real(*b);
  const Real inverse = real(1 / *b);
  for (int at = 0; at < count; at += lanes) {
    const Real dividend = load(a + at);
    const Real estimate = dividend * inverse;
    // The exponent's top two bits differ for sizes from 2^-511 to 2^513.
    const bool moderate =
        hn::AllTrue(words, hn::TestBit(as_bits(estimate) + bits(1ULL << 61), bits(1ULL << 62)));
    store(HWY_LIKELY(moderate) ? corrected_quotient(dividend, negate(divisor), inverse, estimate)
                               : divide(dividend, divisor),
          to + at);
  }
}

/// Several vectors side by side hide the latency of each one's chain.
template <int Vectors>
HWY_INLINE void polynomial_turn(const double* x, const double* coefficients, int degree,
                                double* to) {
  Real at[Vectors];
  Real sums[Vectors];
#pragma GCC unroll 8
  for (int i = 0; i < Vectors; ++i) {
    at[i] = load(x + i * lanes);
    sums[i] = real(coefficients[0]);
  }
  for (int order = 1; order <= degree; ++order) {
#pragma GCC unroll 8
    for (int i = 0; i < Vectors; ++i) sums[i] = fused(sums[i], at[i], real(coefficients[order]));
  }
#pragma GCC unroll 8
  for (int i = 0; i < Vectors; ++i) store(sums[i], to + i * lanes);
}

void polynomial(const double* x, const double* table, const double* /*c*/, const double* /*d*/,
                double* to, int count) {
  constexpr int wide = lanes == 8 ? 8 : 6;
  const int degree = static_cast<int>(table[0]);
  int at = 0;
  for (; at + wide * lanes <= count; at += wide * lanes)
    polynomial_turn<wide>(x + at, table + 1, degree, to + at);
  for (; at < count; at += turn * lanes) polynomial_turn<turn>(x + at, table + 1, degree, to + at);
}

double exact_remainder(double a, double b) { return std::fmod(a, b); }

Loop* find(symbolic::Operation operation, unsigned uniform) {
  using symbolic::Operation;
  switch (operation) {
    case Operation::add:
      return one_of<add, 0, 1, 2>(uniform);
    case Operation::subtract:
      return one_of<subtract, 0, 1, 2>(uniform);
    case Operation::both:
    case Operation::multiply:
      return one_of<multiply, 0, 1, 2>(uniform);
    case Operation::divide:
      return uniform == 2 ? divide_by_one_number : one_of<divide, 0, 1>(uniform);
    case Operation::negate:
      return one_of<negate, 0>(uniform);
    case Operation::abs:
      return one_of<magnitude, 0>(uniform);
    case Operation::fma:
      return one_of<fused, 0, 1, 2, 4, 5, 6>(uniform);
    case Operation::sqrt:
      return one_of<root, 0>(uniform);
    case Operation::floor:
      return one_of<round_down, 0>(uniform);
    case Operation::min:
      return one_of<minimum, 0, 2>(uniform);
    case Operation::larger:
    case Operation::max:
      return one_of<larger, 0, 1, 2>(uniform);
    case Operation::copysign:
      return one_of<with_sign, 0, 1>(uniform);
    case Operation::less:
      return one_of<less, 0, 1, 2>(uniform);
    case Operation::less_equal:
      return one_of<less_equal, 0, 1, 2>(uniform);
    case Operation::equal:
      return one_of<equal, 0, 2>(uniform);
    case Operation::not_equal:
      return one_of<not_equal, 0, 2>(uniform);
    case Operation::either:
      return one_of<either, 0>(uniform);
    case Operation::usually:
    case Operation::select:
      return one_of<choose, 8, 10, 12, 14>(uniform);
    case Operation::exp:
      return uniform == 0 ? ordinary_first<are_ordinary_exponents, ordinary_exp, exp> : nullptr;
    case Operation::exp2:
      return uniform == 0 ? ordinary_first<are_ordinary_exponents, ordinary_exp2, exp2> : nullptr;
    case Operation::log:
      return uniform == 0 ? ordinary_first<are_positive_and_normal, ordinary_log, log> : nullptr;
    case Operation::log1p:
      return uniform == 0 ? ordinary_first<are_ordinary_for_log1p, ordinary_log1p, log1p> : nullptr;
    case Operation::polynomial:
      return uniform == 2 ? polynomial : nullptr;
    case Operation::parabola:
      return one_of<parabola, 0, 14>(uniform);
    case Operation::decay:
      return one_of<decay, 0>(uniform);
    case Operation::one_plus_decay:
      return one_of<one_plus_decay, 0, 2>(uniform);
    case Operation::exp_with_tail:
      return uniform == 0
                 ? ordinary_first<are_ordinary_exponents, ordinary_exp_with_tail, exp_with_tail>
                 : nullptr;
    case Operation::log_tail:
      return uniform == 0 ? ordinary_first<are_positive_and_normal, ordinary_log_tail, log_tail>
                          : nullptr;
    case Operation::near_sin:
      return one_of<near_sin, 0>(uniform);
    case Operation::near_cos:
      return one_of<near_cos, 0>(uniform);
    case Operation::reduce_angle:
      return one_of<by_lane<reduce_large_angle>, 0>(uniform);
    case Operation::fmod:
      return one_of<by_lane<exact_remainder>, 0>(uniform);
    default:
      return nullptr;
  }
}

void fill(double value, double* to, int count) {
  for (int at = 0; at < count; at += lanes) store(real(value), to + at);
}

/// Whether the sum of squares shows all values to be inside, which takes one instruction a vector.
HWY_INLINE bool are_far_inside(const double* test, double limit, int count) {
  constexpr int chains = 4;
  if (count % (chains * lanes) != 0) return false;
  Real sums[chains];
  for (Real& sum : sums) sum = real(0);
  for (int at = 0; at < count; at += chains * lanes) {
#pragma GCC unroll 4
    for (int i = 0; i < chains; ++i) {
      const Real x = in_register(load(test + at + i * lanes));
      sums[i] = fused(x, x, sums[i]);
    }
  }
  for (int i = 1; i < chains; ++i) sums[0] = sums[0] + sums[i];
  return all(sums[0] < real(0.5 * limit * limit));
}

Sides survey(const double* test, double limit, const double* rows, int count) {
  if (rows == nullptr) {
    // Nearly all blocks lie on one side, so look for the first row on the other.
    const bool inside = std::fabs(test[0]) < limit;
    if (inside && limit > 1 && are_far_inside(test, limit, count)) return inside_only;
    for (int at = 0; at < count; at += 2 * lanes) {
      const Condition first = is_inside(load(test + at), real(limit));
      const Condition second = is_inside(load(test + at + lanes), real(limit));
      if (inside ? !all(both(first, second)) : !hn::AllFalse(reals, hn::Or(first, second)))
        return both_sides;
    }
    return inside ? inside_only : outside_only;
  }
  unsigned sides = no_side;
  for (int at = 0; at < count; at += lanes) {
    const Condition counts = real(0) < load(rows + at);
    const Condition inside = is_inside(load(test + at), real(limit));
    sides |= hn::AllFalse(reals, both(inside, counts)) ? no_side : inside_only;
    sides |= hn::AllFalse(reals, hn::AndNot(inside, counts)) ? no_side : outside_only;
  }
  return static_cast<Sides>(sides);
}

void mark(const double* test, double limit, const double* rows, bool inside, double* to,
          int count) {
  for (int at = 0; at < count; at += lanes) {
    const Real given = rows != nullptr ? load(rows + at) : real(1);
    store(choose(load(test + at), inside ? given : real(0), inside ? real(0) : given, real(limit)),
          to + at);
  }
}

/// Highway's Compress() copies a table to the stack for each vector, at least with GCC 12.
int partition(const double* truths, const double* values, int count, double* yes, double* no) {
  int held = 0;
  int at = 0;
#if HWY_TARGET == HWY_AVX3
  for (; at + lanes <= count; at += lanes) {
    const Condition holds = real(0) < load(truths + at);
    const Real value = load(values + at);
    store(Real{_mm512_mask_compress_pd(value.raw, holds.raw, value.raw)}, yes + held);
    store(Real{_mm512_mask_compress_pd(value.raw, hn::Not(holds).raw, value.raw)},
          no + (at - held));
    held += static_cast<int>(hn::CountTrue(reals, holds));
  }
#endif
  for (; at < count; ++at) {
    yes[held] = no[at - held] = values[at];
    held += truths[at] > 0 ? 1 : 0;
  }
  return held;
}

/// The states share the loads of the covariates.
template <int States, int Vectors>
HWY_INLINE int predict_together(const PredictorTask task, int state, int at, int count) {
  const double* const coefficients = task.coefficients + state * task.coefficient_stride;
  for (; at + Vectors * lanes <= count; at += Vectors * lanes) {
    Real sums[States * Vectors];
#pragma GCC unroll 8
    for (int i = 0; i < States * Vectors; ++i)
      sums[i] = load(task.start + at + i % Vectors * lanes);
    for (std::int64_t term = 0; term < task.terms; ++term) {
#pragma GCC unroll 8
      for (int i = 0; i < States * Vectors; ++i) {
        sums[i] = fused(load(task.covariates + term * task.stride + at + i % Vectors * lanes),
                        real(coefficients[i / Vectors * task.coefficient_stride + term]), sums[i]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < States * Vectors; ++i) {
      store(sums[i], task.to + (state + i / Vectors) * task.stride + at + i % Vectors * lanes);
    }
  }
  return at;
}

void predict(const PredictorTask& task, int states, int count) {
  if (states == Steps::predicted_states) {
    predict_together<Steps::predicted_states, turn>(task, 0, 0, count);
    return;
  }
  for (int state = 0; state < states; ++state) {
    predict_together<1, turn>(task, state, predict_together<1, 8>(task, state, 0, count), count);
  }
}

const Steps* steps_entry() {
  static constexpr Steps steps{find, fill, survey, mark, partition, predict};
  return &steps;
}

}  // namespace
}  // namespace prodstream::detail::formula::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace prodstream::detail::formula {

HWY_EXPORT(steps_entry);

const Steps& best_steps() { return *HWY_DYNAMIC_DISPATCH(steps_entry)(); }

}  // namespace prodstream::detail::formula
#endif
