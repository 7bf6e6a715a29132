#pragma once

// Refuses a formula with a member that would otherwise be passed over in silence.

#include <type_traits>

namespace prodstream::detail::formula {

/// Finds a static function whatever it takes, so that a wrong count of arguments is an error.
template <class Function>
void exists(Function* function);

struct OptionalMembers {
  int op, parameters, columns, outputs, regression, prepare_row, prepare_state, prior, log_prior,
      objection;
};

/// A name of OptionalMembers is ambiguous here if the formula has any member of that name.
template <class F>
struct Both : OptionalMembers, std::conditional_t<std::is_final_v<F>, std::false_type, F> {};

template <class F, class Real>
constexpr bool check_members() {
  using B = Both<F>;
  static_assert(
      requires { &B::prior; } || requires { exists(F::template prior<Real>); },
      "write: template <class Real> static Real prior(...)");
  static_assert(
      requires { &B::log_prior; },
      "name it prior(); in a log_product it gives a logarithm, as factor() does");
  static_assert(
      requires { &B::prepare_row; } || requires { exists(F::template prepare_row<Real>); },
      "write: template <class Real> static auto prepare_row(...)");
  static_assert(
      requires { &B::prepare_state; } || requires { exists(F::template prepare_state<Real>); },
      "write: template <class Real> static auto prepare_state(...)");
  static_assert(
      requires { &B::objection; } || requires { exists(F::objection); },
      "write: static const char* objection(double value)");
  static_assert((requires { &B::op; } || requires { *&F::op; }) &&
                    (requires { &B::parameters; } || requires { *&F::parameters; }) &&
                    (requires { &B::columns; } || requires { *&F::columns; }) &&
                    (requires { &B::outputs; } || requires { *&F::outputs; }) &&
                    (requires { &B::regression; } || requires { *&F::regression; }),
                "op, parameters, columns, outputs and regression must be public and static");
  return true;
}

}  // namespace prodstream::detail::formula
