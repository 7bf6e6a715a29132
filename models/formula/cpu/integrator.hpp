#pragma once

#include "models/formula/cpu/step_finder.hpp"
#include "models/formula/graph/plan.hpp"
#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {

/// Computes one of a plan's integrals or sums at steps, state by state.
class Integrator {
 public:
  Integrator(const Graph& graph, const Plan::Integral& planned);

  /// `setup` has run the integral's own program on a block of states.
  Quadrature integrate_state(const Interpreter& setup, std::int64_t state);

 private:
  static constexpr int block_panels = block_size / panel_points;

  /// `ends` holds the two limits, and then the points.
  Quadrature integrate_between(std::span<const double> ends);
  void measure(std::span<Panel* const> panels);
  Quadrature sum_at(std::optional<std::span<const double>> steps);

  Interpreter integrand_;
  std::size_t uniform_inputs_;
  std::vector<double> inputs_;  ///< The setup's outputs, for the state that was last integrated.
  std::optional<StepFinder> step_finder_;
  std::optional<Quadrature> last_;
  Blocks points_{1};
  std::vector<Panel> panels_;
};

}  // namespace prodstream::detail::formula
