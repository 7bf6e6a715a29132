#include "models/likelihood/fit/falls.hpp"

#include <cmath>

namespace prodstream::detail::likelihood {

Fall fall_at(const Search& search, const Iterate& best, const Point& step, double times) {
  std::vector<double> points;
  for (const double nudge : {0.0, 1e-6, 2e-6, 3e-6}) {
    for (std::size_t i = 0; i < step.size(); ++i)
      points.push_back(best.point[i] + times * (1 + nudge) * step[i]);
  }
  search.poll();
  std::vector<double> falls;
  for (const Evaluation& there : search.objective.evaluate_each(Depth::value, points))
    falls.push_back(best.at.gain_over(there));
  const auto [least, most] = std::ranges::minmax(falls);
  return {least, most == HUGE_VAL ? 0 : most - least};
}

bool falls_along(const Search& search, const Iterate& best, const Point& step) {
  for (const double part : {1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
    const auto [least, spread] = fall_at(search, best, step, part);
    if (least > std::max(0.05 * part * part, 30 * spread)) return true;
  }
  return false;
}

}  // namespace prodstream::detail::likelihood
