#pragma once

#include <cstdint>

namespace prodstream::symbolic {

/// What a node of a formula's graph computes. A truth is the number 1 or 0.
enum class Operation : std::uint8_t {
  // Leaves.
  constant,
  column,
  parameter,
  predictor,  ///< A regression's intercept, plus each coefficient times its covariate.
  variable,   ///< What an integral runs over.

  // Primitives, which every device has.
  add,
  subtract,
  multiply,
  divide,
  negate,
  abs,
  fma,
  sqrt,
  floor,
  min,
  max,
  copysign,
  less,
  less_equal,
  equal,
  not_equal,
  both,
  either,
  select,
  exp,
  exp2,
  log,
  log1p,

  // Functions, which the plan builds from primitives.
  pow,
  expm1,
  log2,
  log10,
  logaddexp,
  sin,
  cos,
  tan,
  arctan,
  arctan2,
  sinh,
  cosh,
  tanh,
  hypot,
  remainder,
  sign,
  erf,
  erfc,
  ndtr,
  log_ndtr,
  expit,
  xlogy,
  gammaln,
  digamma,
  frozen,  ///< Its operand, as a constant for derivatives.
  capped,  ///< The lesser of a value and a positive constant, with the value's derivatives.

  integral,  ///< Its operands are the integrand, both limits, and any points between them.
  /// The sum of a function over the places where a stepped one changes. Its operands are an
  /// integral's, and then the stepped function. Only derivatives have it.
  sum_at_steps,

  // Primitives that only the plan uses. The library's graph/recording.hpp describes them.
  usually,
  polynomial,
  parabola,
  larger,
  decay,
  one_plus_decay,
  exp_with_tail,
  log_tail,
  near_sin,
  near_cos,
  reduce_angle,
  fmod,
};

}  // namespace prodstream::symbolic
