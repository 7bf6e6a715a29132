#include "models/formula/cpu/step_finder.hpp"

#include <cstring>
#include <utility>

#include "models/formula/math/quadrature.hpp"

namespace prodstream::detail::formula {
namespace {

/// A bracket is cut into so many parts at a time.
constexpr int bracket_parts = padding;

bool differ(double a, double b) { return a != b && !(std::isnan(a) && std::isnan(b)); }

}  // namespace

StepFinder::StepFinder(const Graph& graph, const Program& stepped, const double* inputs)
    : stepped_(graph, stepped) {
  for (std::size_t index = 0; index < stepped.uniform.size(); ++index)
    stepped_.set_uniform(index, inputs + index);
  stepped_.set_varying(0, places_[0]);
}

void StepFinder::look(int count, std::optional<Sample>& last) {
  stepped_.run(count);
  const double* const places = places_[0];
  const double* const values = stepped_.output(0);
  if (last && differ(last->value, values[0])) brackets_.push_back({*last, {places[0], values[0]}});
  last = {places[count - 1], values[count - 1]};
  if (std::memcmp(values, values + 1, (count - 1) * sizeof(double)) == 0) return;
  for (int at = 1; at < count; ++at) {
    if (differ(values[at - 1], values[at]))
      brackets_.push_back({{places[at - 1], values[at - 1]}, {places[at], values[at]}});
  }
}

std::optional<std::span<const double>> StepFinder::find(std::span<const double> ends) {
  const auto [low, high] = std::minmax(ends[0], ends[1]);
  if (!std::isfinite(high - low)) return std::nullopt;
  double* const places = places_[0];
  brackets_.clear();
  std::optional<Sample> last;
  int filled = 0;
  const auto look_at_panel = [&](int /*index*/, const Panel& panel) {
    for (int at = 0; at < panel_points; ++at)
      places[filled + at] = panel.inner_point(at * (2.0 / (panel_points - 1)) - 1);
    places[filled] = panel.point(-1);
    places[filled + panel_points - 1] = panel.point(1);
    filled += panel_points;
    if (filled == block_size || panel.high == high) look(std::exchange(filled, 0), last);
  };
  cut_range(low, high, ends.data() + 2, static_cast<int>(ends.size()) - 2, look_at_panel);

  const double margin = step_margin * (std::fabs(low) + std::fabs(high));
  steps_.clear();
  while (!brackets_.empty()) {
    if (brackets_.size() + steps_.size() > most_panels) return std::nullopt;
    const auto [from, to] = brackets_.back();
    brackets_.pop_back();
    const double width = to.place - from.place;
    if (width > margin / 8) {
      for (int at = 1; at < bracket_parts; ++at)
        places[at - 1] = from.place + width * at / bracket_parts;
      places[bracket_parts - 1] = to.place;
      look(bracket_parts, last = from);
    } else if (steps_.empty() || steps_.back() - to.place > margin) {
      // Rounding may let a comparison flicker at its step, which still counts once.
      steps_.push_back(to.place);
    }
  }
  return steps_;
}

}  // namespace prodstream::detail::formula
