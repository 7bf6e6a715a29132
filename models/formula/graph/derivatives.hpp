#pragma once

// Derivatives by the parameters, as further nodes of the graph that is being recorded.

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

class Derivatives {
 public:
  explicit Derivatives(int parameters);

  /// By one parameter, from the leaves up. Later calls share what this one adds.
  Real by(int parameter, Real value) { return by_leaf(parameters_[parameter], value); }
  /// By all of them, from the root down, which takes a row's work only once.
  std::vector<Real> gradient(Real value);

 private:
  /// The input is a parameter, or an integral's variable.
  Real by_leaf(Real input, Real value);
  /// Its operands' derivatives must be known.
  Real from_operands(Real input, Real value);
  /// A factor times the speed at which the parameter moves a step along the variable.
  Real times_speed(Real factor, Real parameter, Real stepped, Real variable);
  Real of_integral(Real parameter, Real integral);
  Real of_sum_at_steps(Real parameter, Real sum);

  std::vector<Real> parameters_;
  std::map<NodeId, std::unordered_map<NodeId, Real>> known_;  ///< By input, and then by value.
};

}  // namespace prodstream::detail::formula
