#pragma once

#include "models/formula/cpu/interpreter.hpp"
#include "models/formula/graph/plan.hpp"
#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {

/// Computes one of a plan's integrals, state by state.
class Integrator {
 public:
  Integrator(const Graph& graph, const Plan::Integral& planned);

  /// `setup` has run the integral's own program on a block of states.
  Quadrature integrate_state(const Interpreter& setup, std::int64_t state);

 private:
  static constexpr int block_panels = block_size / panel_points;

  void measure(std::span<Panel* const> panels);

  Interpreter integrand_;
  std::size_t uniform_inputs_;
  std::vector<double> inputs_;  ///< The setup's outputs, for the state that was last integrated.
  std::optional<Quadrature> last_;
  Blocks points_{1};
  std::vector<Panel> panels_;
};

}  // namespace prodstream::detail::formula
