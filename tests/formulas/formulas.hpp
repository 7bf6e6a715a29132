#pragma once

#include <string_view>

#include "models/formula/graph/plan.hpp"
#include "models/formula/graph/recording.hpp"

using Reals = std::span<const prodstream::symbolic::Real>;

/// One of the structs in formulas.cpp, or a built-in one.
prodstream::detail::formula::Plan plan_of(std::string_view name,
                                          std::size_t regression_columns = 1);

/// A formula of so many columns and parameters, with an output for each of `ops`.
prodstream::detail::formula::Formula formula_for(
    const std::vector<prodstream::Op>& ops, int columns, int parameters,
    const std::function<std::vector<prodstream::symbolic::Real>(Reals, Reals)>& factors);
prodstream::detail::formula::Plan plan_for(
    const std::vector<prodstream::Op>& ops, int columns, int parameters,
    const std::function<std::vector<prodstream::symbolic::Real>(Reals, Reals)>& factors);
prodstream::detail::formula::Plan plan_for(
    prodstream::Op op, int columns, int parameters,
    const std::function<prodstream::symbolic::Real(Reals, Reals)>& factor);
