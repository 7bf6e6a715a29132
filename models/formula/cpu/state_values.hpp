#pragma once

#include "models/formula/cpu/interpreter.hpp"
#include "models/formula/graph/plan.hpp"
#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {

/// Computes what a plan needs once a state, with its integrals, for a block of states.
class StateValues {
 public:
  explicit StateValues(const Plan& plan);

  /// `parameters` holds them state by state. Returns the first state with an integral that did not
  /// converge, if there is one.
  std::optional<std::int64_t> compute(const double* parameters, std::int64_t states);
  /// An output of Plan::state, for each of those states.
  const double* operator[](std::size_t index) const { return state_.output(index); }

 private:
  struct Integral {
    Interpreter setup;
    Interpreter integrand;
    std::vector<double>
        inputs;  ///< The outputs of `setup`, for the state that was last integrated.
    std::optional<Quadrature> last = {};
  };

  void connect(const Program& program, Interpreter& interpreter) const;
  Quadrature integrate_state(std::size_t number, std::int64_t state);
  void measure(Interpreter& integrand, Panel& panel);

  const Plan& plan_;
  std::vector<int> used_parameters_;
  Blocks inputs_;  ///< Those parameters, the integrals, and a panel's points.
  Interpreter state_;
  std::vector<Integral> integrals_;
  std::array<PointWeights, panel_points> weights_;
  std::vector<Panel> panels_;
};

}  // namespace prodstream::detail::formula
