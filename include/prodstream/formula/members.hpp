#pragma once

// Reads a formula's members, and stands in for those that it leaves out.

#include <array>
#include <tuple>
#include <utility>

#include "prodstream/formula/checks.hpp"
#include "prodstream/formula/definition.hpp"

namespace prodstream::detail::formula {

template <class F>
concept FormulaStruct =
    requires { requires std::is_convertible_v<decltype(F::name), const char*>; };

template <class F>
class Members {
 public:
  static Definition definition() {
    Definition all{.name = F::name,
                   .parameters = parameters,
                   .columns = columns,
                   .regression = regression,
                   .call = call};
    if constexpr (requires { F::op; }) all.op = F::op;
    if constexpr (requires { F::objection; }) all.objection = F::objection;
    if constexpr (requires { F::outputs; }) {
      for (const auto& output : F::outputs) all.outputs.push_back(FormulaOutput{output});
    }
    return all;
  }

 private:
  using Real = symbolic::Real;
  using Names = std::span<const char* const>;

  static constexpr Names parameters = [] {
    if constexpr (requires { F::parameters; }) return Names(F::parameters);
    return Names();
  }();
  static constexpr Names columns = [] {
    if constexpr (requires { F::columns; }) return Names(F::columns);
    return Names();
  }();
  static constexpr bool regression = requires { requires F::regression; };

  static_assert(check_members<F, Real>());
  static_assert(!regression || columns.empty(),
                "a regression reads --column and all other columns, so it names none");

  template <std::size_t Count>
  static std::array<Real, Count> first(std::span<const Real> values) {
    std::array<Real, Count> copy;
    for (std::size_t index = 0; index < Count; ++index) copy[index] = values[index];
    return copy;
  }

  static auto prepare_row([[maybe_unused]] const auto& row) {
    if constexpr (requires { exists(F::template prepare_row<Real>); }) {
      return std::apply([](auto... each) { return F::template prepare_row<Real>(each...); }, row);
    } else {
      return std::array<Real, 0>();
    }
  }

  static auto prepare_state(const auto& state) {
    if constexpr (requires { exists(F::template prepare_state<Real>); }) {
      return std::apply([](auto... each) { return F::template prepare_state<Real>(each...); },
                        state);
    } else {
      return state;
    }
  }

  static Definition::Factor as_factor(Real value) { return {value}; }
  static Definition::Factor as_factor(const Scaled<Real>& value) {
    return {value.mantissa, value.power};
  }

  static std::vector<Definition::Factor> factors(auto... arguments) {
    static_assert(
        requires { F::template factor<Real>(arguments...); },
        "factor() must be a static template that takes, as Real: each column, the values of "
        "prepare_row, a regression's predictor, and each parameter or value of prepare_state");
    const auto given = F::template factor<Real>(arguments...);
    if constexpr (requires { F::outputs; }) {
      static_assert(
          requires { requires std::tuple_size<decltype(given)>::value == std::size(F::outputs); },
          "factor() gives a std::array or a std::tuple, with one factor for each output");
      return std::apply([](const auto&... each) { return std::vector{as_factor(each)...}; }, given);
    } else {
      static_assert(
          requires { as_factor(given); },
          "factor() gives a Real or a Scaled<Real>, unless `outputs` names several");
      return {as_factor(given)};
    }
  }

  static Definition::Answer call(const Definition::Arguments& given) {
    const auto row = first<columns.empty() ? 1 : columns.size()>(given.columns);
    const auto state = first<parameters.size()>(given.parameters);
    const auto predictor = first<regression ? 1 : 0>({&given.predictor, 1});
    Definition::Answer answer{
        std::apply([](auto... each) { return factors(each...); },
                   std::tuple_cat(row, prepare_row(row), predictor, prepare_state(state)))};
    if constexpr (requires { exists(F::template prior<Real>); }) {
      answer.prior =
          std::apply([](auto... each) { return F::template prior<Real>(each...); }, state);
    }
    return answer;
  }
};

}  // namespace prodstream::detail::formula
