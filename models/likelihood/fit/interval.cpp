#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "common/fail.hpp"
#include "common/number/float_environment.hpp"
#include "models/likelihood/fit/falls.hpp"
#include "models/likelihood/fit/fit.hpp"
#include "models/likelihood/fit/profile_path.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// A profile that has levelled off is followed no further than ln L can be computed.
bool is_lost_in_rounding(const Search& search, const Iterate& top, const Iterate& there,
                         double wanted) {
  Point step = there.point;
  std::ranges::transform(step, top.point, step.begin(), std::minus());
  return fall_at(search, top, step, 1).spread > 1e-4 * wanted * wanted;
}

/// Tells when a profile has kept its height while the distance has grown a millionfold.
class Plateau {
 public:
  bool is_endless(double distance, double fall) {
    if (!(fall > 1e-6 && std::fabs(fall - fall_) < 0.01 * fall)) {
      start_ = distance;
      fall_ = fall;
    }
    return distance > 1e6 * start_;
  }

 private:
  double start_ = 0;
  double fall_ = 0;
};

/// It arrives at the maximum in the direction that the covariance foretells.
ProfilePath path_through(const Maximum& maximum, const Search& others, std::size_t parameter,
                         double direction) {
  const Point& top = maximum.best.point;
  ProfilePath path(others, top);
  const double error = std::sqrt(maximum.covariance(parameter, parameter));
  if (!(error > 0)) return path;
  Point behind = top;
  for (const std::size_t i : others.free) {
    const double shift = direction * maximum.covariance(i, parameter) / error;
    if (std::isfinite(shift)) behind[i] -= shift;
  }
  path.extend(std::move(behind), -error);
  path.extend(top, 0);
  return path;
}

/// Newton's method on the root of twice the profile's fall, which is nearly straight. A fit from
/// far off may miss the ridge, so a point outside is tried again if a nearer one speaks against it.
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
  const double first_distance = distance;
  double inside = 0;
  double outside = HUGE_VAL;
  ProfilePath path = path_through(maximum, others, parameter, direction);
  double last_fall = HUGE_VAL;
  bool levels_off = false;
  Plateau plateau;
  for (int attempt = 0; attempt < 200 && inside < room; ++attempt) {
    distance = std::min(distance, room);
    Point point = top.point;
    point[parameter] = distance == room ? bound : top.point[parameter] + direction * distance;
    const Iterate there = profile(others, path.start_at(point, distance));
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
    if (root < wanted && plateau.is_endless(distance, fall)) return bound;
    if (root < wanted) path.extend(there.point, distance);
    const double next =
        distance + (wanted - root) * root / (-direction * there.at.gradient[parameter]);
    if (std::fabs(root - wanted) < 1e-7 * wanted ||
        outside - inside < 1e-9 * (inside + 1e-6 * first_distance))
      return point[parameter];
    const bool plausible = next > inside && next < std::min(outside, 4 * distance);
    if (outside == HUGE_VAL) {
      distance = plausible ? next : 4 * distance;
    } else if (root < wanted && !plausible) {
      distance = std::exchange(outside, HUGE_VAL);
    } else {
      distance = plausible ? next : 0.5 * (inside + outside);
    }
    if (inside > 1e50 * first_distance) return bound;
  }
  if (inside >= room) return bound;
  fail("the profile of {} cannot be followed past {}, where it has not yet fallen far enough", name,
       top.point[parameter] + direction * inside);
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
