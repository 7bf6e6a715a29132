#pragma once

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// The same value, in a form whose derivatives stay right where a density underflows. The logarithm
/// of a product becomes a sum. The terms of a mixture are divided by its frozen size, inside their
/// exponents, so a share of 0 keeps its derivative.
Real in_log_form(Real value);

}  // namespace prodstream::detail::formula
