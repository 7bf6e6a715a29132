#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "common/fail.hpp"
#include "common/number/float_environment.hpp"
#include "models/likelihood/fit/falls.hpp"
#include "models/likelihood/fit/fit.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// A profile that has levelled off is followed no further than ln L can be computed.
bool is_lost_in_rounding(const Search& search, const Iterate& top, const Iterate& there,
                         double wanted) {
  Point step = there.point;
  std::ranges::transform(step, top.point, step.begin(), std::minus());
  return fall_at(search, top, step, 1).spread > 1e-4 * wanted * wanted;
}

/// Newton's method on the root of twice the profile's fall, which is nearly straight.
double crossing(const Maximum& maximum, const Search& others, std::size_t parameter, double wanted,
                double direction) {
  const Iterate& top = maximum.best;
  const auto& [name, start, bounds] = maximum.objective->parameters()[parameter];
  const double bound = direction < 0 ? bounds.low : bounds.high;
  const double room = std::fabs(bound - top.point[parameter]);
  const double variance = maximum.covariance(parameter, parameter);
  const double slope_at_top = std::fabs(top.at.gradient[parameter]);
  double distance =
      variance > 0 ? wanted * std::sqrt(variance / maximum.inflation[parameter])
                   : std::min(natural_units(top)[parameter], 0.5 * wanted * wanted / slope_at_top);
  double inside = 0;
  double outside = HUGE_VAL;
  Point nearest = top.point;
  double last_fall = HUGE_VAL;
  bool levels_off = false;
  for (int attempt = 0; attempt < 100 && inside < room; ++attempt) {
    distance = std::min(distance, room);
    Point point = nearest;
    point[parameter] = distance == room ? bound : top.point[parameter] + direction * distance;
    const Iterate there = profile(others, start_towards(others, nearest, point));
    const double fall = top.at.gain_over(there.at);
    if (levels_off && outside == HUGE_VAL && is_lost_in_rounding(others, top, there, wanted))
      return bound;
    levels_off = std::fabs(fall - std::exchange(last_fall, fall)) < 0.01 * wanted * wanted;
    if (fall < -1e-3 * maximum.inflation[parameter]) {
      fail("ln L is higher by {:.3g} at {} = {} than at the fit. Fit again from there", -fall, name,
           point[parameter]);
    }
    const double root = std::sqrt(2 * std::max(fall, 0.0));
    (root < wanted ? inside : outside) = distance;
    if (root < wanted) nearest = there.point;
    const double next =
        distance + (wanted - root) * root / (-direction * there.at.gradient[parameter]);
    if (std::fabs(root - wanted) < 1e-7 * wanted || outside - inside < 1e-9 * inside)
      return point[parameter];
    const bool plausible = next > inside && next < std::min(outside, 4 * distance);
    distance = plausible ? next : outside < HUGE_VAL ? 0.5 * (inside + outside) : 4 * distance;
  }
  return outside < HUGE_VAL ? top.point[parameter] + direction * inside : bound;
}

}  // namespace

Bounds interval(const Maximum& maximum, std::size_t parameter, std::optional<double> level,
                const Poll& poll) {
  const FloatEnvironment environment;
  Search others{*maximum.objective, maximum.free, poll};
  if (std::erase(others.free, parameter) == 0)
    fail("{} was fixed, so it has no interval", maximum.objective->parameters()[parameter].name);
  if (!maximum.converged) fail("the fit has not converged: {}", maximum.message);
  if (level && !(*level > 0 && *level < 1))
    fail("a level lies between 0 and 1, as 0.95 does, not at {}", *level);
  // Rounding it hides the last bits, in which one machine's logarithm differs from another's.
  const double deviations =
      level ? std::round(0x1p30 * std::numbers::sqrt2 * boost::math::erf_inv(*level)) * 0x1p-30 : 1;
  const double wanted = deviations * std::sqrt(maximum.inflation[parameter]);
  return {crossing(maximum, others, parameter, wanted, -1),
          crossing(maximum, others, parameter, wanted, 1)};
}

}  // namespace prodstream::detail::likelihood
