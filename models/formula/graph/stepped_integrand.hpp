#pragma once

// Where an integrand may jump. Leibniz's rule needs that wherever a parameter moves the place.

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// A *stepped* function is a comparison or a floor of the integral's variable. The integrand is
/// continuous wherever none of its stepped functions changes.
class SteppedIntegrand {
 public:
  explicit SteppedIntegrand(Real integral);

  /// Each comes after those that it is computed from.
  [[nodiscard]] const std::vector<NodeId>& stepped_functions() const { return stepped_; }
  /// How far the integrand falls at a place where this stepped function changes. If several change
  /// at one place, they do so in turn, and their falls add up to the whole.
  [[nodiscard]] Real fall_at_step(std::size_t index) const;
  /// The integrand just inside its range.
  [[nodiscard]] Real after_low() const;
  [[nodiscard]] Real before_high() const;

 private:
  struct Sides {
    Real before;
    Real after;
  };

  /// The integrand on both sides of x. The first `changed` stepped functions have their values from
  /// after x on both sides, and the others those from before it.
  [[nodiscard]] Sides around(Real x, std::size_t changed) const;

  Real variable_;
  Real low_;
  Real high_;
  Real margin_;
  NodeId integrand_;
  std::vector<NodeId> varying_;  ///< The nodes that depend on the variable, operands first.
  std::vector<NodeId> stepped_;
};

/// The smooth function whose level decides a stepped one.
Real level_of(Real stepped);

}  // namespace prodstream::detail::formula
