#pragma once

// Derivatives by the parameters, as further nodes of the graph that is being recorded.

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

class Derivatives {
 public:
  explicit Derivatives(int parameters) : known_(parameters) {}

  /// By one parameter, from the leaves up. Later calls share what this one adds.
  Real by(int parameter, Real value);
  /// By all of them, from the root down, which takes a row's work only once.
  std::vector<Real> gradient(Real value);

 private:
  /// Its operands' derivatives must be known.
  Real from_operands(int parameter, Real value);
  Real of_integral(int parameter, Real integral);

  std::vector<std::unordered_map<NodeId, Real>> known_;
};

}  // namespace prodstream::detail::formula
