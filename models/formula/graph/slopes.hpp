#pragma once

// The derivatives of single operations.

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// An operation that gives one of its operands. The other may be NaN, and so may its derivatives.
struct Pick {
  Condition condition;
  Real yes;
  Real no;
};

std::optional<Pick> pick_of(Real value);

/// The derivative of `value` by one of its operands. It is neither a Pick nor an integral.
Real slope_of(Real value, int operand);

/// a * b, where a constant 0 stands for a derivative that does not exist, and so beats NaN.
Real chained(Real a, Real b);
/// sum + chained(a, b), in one operation where that can be.
Real plus_chained(Real sum, Real a, Real b);

}  // namespace prodstream::detail::formula
