#include "models/formula/cpu/integrator.hpp"

#include <numeric>

namespace prodstream::detail::formula {
namespace {

/// PointWeights, in arrays that the compiler can take a vector at a time.
struct Rule {
  using Row = std::array<double, panel_points>;

  Rule() {
    for (int point = 0; point < panel_points; ++point) {
      const PointWeights weights = PointWeights::of(point);
      places[point] = weights.place;
      values[point] = weights.value;
      last_coefficients[point] = weights.last_coefficient;
      earlier_coefficients[point] = weights.earlier_coefficient;
    }
  }

  Row places{};
  Row values{};
  Row last_coefficients{};
  Row earlier_coefficients{};
};

/// In the order that Panel::take_sums() asks for.
template <int Count = panel_points, class Term>
[[gnu::always_inline]] inline double tree_sum(Term term) {
  std::array<double, Count / 2> halves;
  for (int at = 0; at < Count / 2; ++at) halves[at] = term(at) + term(at + Count / 2);
  if constexpr (Count == 2) {
    return halves[0];
  } else {
    return tree_sum<Count / 2>([&](int at) { return halves[at]; });
  }
}

}  // namespace

Integrator::Integrator(const Graph& graph, const Plan::Integral& planned)
    : integrand_(graph, planned.integrand),
      uniform_inputs_(planned.integrand.uniform.size()),
      inputs_(planned.setup.outputs.size()) {
  for (std::size_t index = 0; index < uniform_inputs_; ++index)
    integrand_.set_uniform(index, &inputs_[index]);
  if (!planned.integrand.varying.empty()) integrand_.set_varying(0, points_[0]);
  if (planned.stepped) {
    step_finder_.emplace(graph, *planned.stepped, &inputs_[uniform_inputs_]);
    uniform_inputs_ += planned.stepped->uniform.size();
  } else {
    panels_.reserve(most_panels);
  }
}

/// On a grid, neighbouring states often have the same integral.
Quadrature Integrator::integrate_state(const Interpreter& setup, std::int64_t state) {
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    const double value = setup.output(index)[state];
    if (scalar::as_bits(value) != scalar::as_bits(inputs_[index])) last_.reset();
    inputs_[index] = value;
  }
  if (last_) return *last_;
  const auto ends = std::span(inputs_).subspan(uniform_inputs_);
  return last_.emplace(step_finder_ ? sum_at(step_finder_->find(ends)) : integrate_between(ends));
}

Quadrature Integrator::integrate_between(std::span<const double> ends) {
  // The first panel that waits is the one that is asked for. Those after it fill the block.
  const auto measure_with_later_ones = [&](Panel& asked) {
    std::array<Panel*, block_panels> waiting{};
    std::size_t count = 0;
    for (auto panel = panels_.begin(); panel != panels_.end() && count < waiting.size(); ++panel) {
      if (panel->error < 0) waiting[count++] = &*panel;
    }
    measure(std::span(waiting).first(count));
    asked = *waiting.front();
  };
  const auto store = [&](std::size_t index, const Panel& panel) {
    (index < panels_.size() ? panels_[index] : panels_.emplace_back()) = panel;
  };
  panels_.clear();
  return integrate(ends.data(), static_cast<int>(ends.size()), panels_.data(),
                   measure_with_later_ones, store);
}

void Integrator::measure(std::span<Panel* const> panels) {
  static const Rule rule;
  double* points = points_[0];
  for (const Panel* const stored : panels) {
    const Panel panel = *stored;
    for (int at = 0; at < panel_points; ++at) points[at] = panel.inner_point(rule.places[at]);
    points[0] = panel.point(-1);
    points[panel_points - 1] = panel.point(1);
    points += panel_points;
  }
  integrand_.run(std::ssize(panels) * panel_points);
  const double* values = integrand_.output(0);
  for (Panel* const panel : panels) {
    panel->take_sums(tree_sum([&](int at) { return values[at] * rule.values[at]; }),
                     tree_sum([&](int at) { return std::fabs(values[at]) * rule.values[at]; }),
                     tree_sum([&](int at) { return values[at] * rule.last_coefficients[at]; }),
                     tree_sum([&](int at) { return values[at] * rule.earlier_coefficients[at]; }));
    values += panel_points;
  }
}

Quadrature Integrator::sum_at(std::optional<std::span<const double>> steps) {
  static_assert(most_panels <= block_size);
  if (!steps) return {NAN, false};
  if (steps->empty()) return {0, true};
  points_.gather(0, steps->data(), std::ssize(*steps));
  integrand_.run(std::ssize(*steps));
  return {std::accumulate(integrand_.output(0), integrand_.output(0) + steps->size(), 0.0), true};
}

}  // namespace prodstream::detail::formula
