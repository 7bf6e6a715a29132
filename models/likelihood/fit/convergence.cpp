#include "models/likelihood/fit/convergence.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "models/likelihood/fit/falls.hpp"
#include "models/likelihood/fit/kinks.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// In the parameters' own units. Less is a correlation that rounding cannot tell from 1.
constexpr double flat_curvature = 1e-12;
/// What Newton's step may still promise at a smooth maximum, and at one among kinks.
constexpr double most_gain_left = 1e-6;
constexpr double most_gain_left_at_kinks = 0.1;
/// A Probe goes so many standard errors in each parameter. With fewer rows it may pass no kink.
constexpr double probed_deviations = 0.05;
constexpr std::int64_t least_probed_rows = 4000;
constexpr double least_probed_curvature = 1e-6;

std::string names_of(const Objective& objective, const Indexes& indexes) {
  std::vector<std::string> names;
  for (const std::size_t i : indexes) names.push_back(objective.parameters()[i].name);
  return fmt::to_string(fmt::join(names, ", "));
}

/// The parameters that take a large part in a step.
std::string movers_of(const Search& search, std::vector<double> step,
                      const std::vector<double>& units) {
  for (std::size_t i = 0; i < step.size(); ++i) step[i] = std::fabs(step[i] / units[i]);
  const double largest = std::ranges::max(step);
  Indexes movers = search.free;
  std::erase_if(movers, [&](std::size_t i) { return step[i] < 0.1 * largest; });
  return names_of(search.objective, movers);
}

/// Just off the floor of a flat, curved valley, ln L shows a small false curvature. Returns whether
/// the least curvature survives a Newton step along the steep axes.
bool keeps_least_curvature(const Search& search, const Iterate& best, const Eigenbasis& basis) {
  const std::vector<double>& curvatures = basis.curvatures();
  if (curvatures.front() > 1e-3) return true;
  std::vector<double> distances = basis.slopes(best.at.gradient);
  for (std::size_t axis = 0; axis < distances.size(); ++axis)
    distances[axis] *= curvatures[axis] > std::sqrt(curvatures.front()) ? 1 / curvatures[axis] : 0;
  Point settled = basis.step(distances);
  std::ranges::transform(settled, best.point, settled.begin(), std::plus());
  const Evaluation there = search.objective.evaluate(Depth::hessian, settled);
  if (!is_smooth(there, search.free)) return true;
  const Eigenbasis again(there.matrix, off_bounds(search, best), natural_units(best));
  return again.curvatures().front() > 0.5 * curvatures.front();
}

Point scaled(Point step, double factor) {
  for (double& distance : step) distance *= factor;
  return step;
}

/// For each parameter, one standard error up and down its profile.
std::vector<Point> profile_steps(const Search& search, const Iterate& best) {
  const Indexes moving = off_bounds(search, best);
  const Matrix covariance = covariance_from(best.at.matrix, moving, natural_units(best));
  std::vector<Point> steps;
  for (const std::size_t i : moving) {
    Point row(covariance.size);
    for (const std::size_t j : search.free) row[j] = covariance(i, j);
    for (const double sign : {1, -1}) steps.push_back(scaled(row, sign / std::sqrt(row[i])));
  }
  return steps;
}

/// Why a best point is no maximum, if so.
std::optional<std::string> why_not_converged(const Search& search, const Iterate& best,
                                             double tolerance) {
  if (!is_smooth(best.at, search.free)) {
    Indexes rough = search.free;
    std::erase_if(rough, [&](std::size_t i) { return is_smooth(best.at, {i}); });
    return fmt::format("ln L has no finite derivatives in {} at the start",
                       names_of(search.objective, rough.empty() ? search.free : rough));
  }
  const std::vector<double> units = natural_units(best);
  const Eigenbasis basis(best.at.matrix, off_bounds(search, best), units);
  const std::vector<double>& curvatures = basis.curvatures();
  const std::vector<double> slopes = basis.slopes(best.at.gradient);
  std::vector<double> newton;
  std::vector<double> flat;
  double gain = 0;
  for (std::size_t axis = 0; axis < slopes.size(); ++axis) {
    newton.push_back(slopes[axis] / std::max(std::fabs(curvatures[axis]), flat_curvature));
    gain += 0.5 * slopes[axis] * newton.back();
    // Unequal weights keep two such axes from cancelling in a parameter.
    flat.push_back(curvatures[axis] > flat_curvature ? 0
                                                     : std::sqrt(static_cast<double>(axis + 2)));
  }
  const std::vector<double> step = basis.step(newton);
  if (best.out_of_steps)
    return fmt::format("ln L still rises in {} after {} steps", movers_of(search, step, units),
                       most_steps);
  if (!flat.empty() && flat.front() != 0) {
    return fmt::format("ln L {} in {}",
                       curvatures.front() < -1e-8 ? "has a saddle or an edge" : "is flat",
                       movers_of(search, basis.step(flat), units));
  }
  if (gain > tolerance) {
    return fmt::format(
        "ln L has a slope in {}, but no step gains. It may jump there, or be impossible beyond",
        movers_of(search, step, units));
  }
  const bool smooth = tolerance == most_gain_left;
  if (smooth && gain > 0 && !keeps_least_curvature(search, best, basis)) {
    flat.front() = 1;
    return "ln L is flat in " + movers_of(search, basis.step(flat), units);
  }
  // A maximum at infinity looks the same, but ln L does not fall beyond it.
  std::vector<Point> ways;
  if (gain > 0) ways.push_back(scaled(step, 1 / std::sqrt(2 * gain)));
  if (smooth) std::ranges::move(profile_steps(search, best), std::back_inserter(ways));
  for (const Point& way : ways) {
    if (falls_along(search, best, way)) continue;
    return fmt::format("ln L does not fall again in {}, so the data sets no limit there",
                       movers_of(search, way, units));
  }
  return std::nullopt;
}

void find_covariance(Maximum& maximum, const Indexes& moving) {
  const Iterate& best = maximum.best;
  const std::size_t size = best.point.size();
  Matrix& covariance = maximum.covariance = Matrix(size);
  maximum.inflation.assign(size, 1);
  if (maximum.converged) covariance = covariance_from(best.at.matrix, moving, natural_units(best));
  if (maximum.converged && maximum.objective->has_weights()) {
    const Matrix all = maximum.objective->evaluate(Depth::scatter, best.point).matrix;
    Matrix scatter(size);
    for (const std::size_t i : moving) {
      for (const std::size_t j : moving) scatter(i, j) = all(i, j);
    }
    const Matrix sandwich = covariance * scatter * covariance;
    for (const std::size_t i : moving) maximum.inflation[i] = sandwich(i, i) / covariance(i, i);
    covariance = sandwich;
  }
  for (const std::size_t i : maximum.free) {
    if (maximum.converged && std::ranges::count(moving, i) > 0) continue;
    for (const std::size_t j : maximum.free) covariance(i, j) = covariance(j, i) = NAN;
  }
}

}  // namespace

Iterate profile(const Search& search, Point start) {
  Iterate best = maximise(search, std::move(start));
  if (!search.objective.has_kinks() || !is_smooth(best.at, search.free) ||
      !why_not_converged(search, best, most_gain_left)) {
    return best;
  }
  SecantHessian secant = secant_hessian(search, best);
  return secant.kinked.empty() ? best : maximise_over_kinks(search, best, std::move(secant));
}

std::optional<Probe> Probe::near(const Search& search, const Iterate& best) {
  if (best.out_of_steps || !is_smooth(best.at, search.free) || search.free.empty() ||
      (search.objective.has_kinks() && search.objective.rows() < least_probed_rows)) {
    return std::nullopt;
  }
  Eigenbasis basis(best.at.matrix, off_bounds(search, best), natural_units(best));
  const std::vector<double> slopes = basis.slopes(best.at.gradient);
  double gain = 0;
  for (std::size_t axis = 0; axis < slopes.size(); ++axis) {
    if (!(basis.curvatures()[axis] > least_probed_curvature)) return std::nullopt;
    gain += 0.5 * slopes[axis] * slopes[axis] / basis.curvatures()[axis];
  }
  if (!(gain < most_gain_left)) return std::nullopt;
  return Probe(std::move(basis), best, off_bounds(search, best));
}

// It moves along C^(1/2) (1, 1, ...), where C is the covariance in natural units. The principal
// axes of uncorrelated parameters are arbitrary, so a sum of those may leave one unmoved.
Probe::Probe(Eigenbasis basis, const Iterate& best, Indexes moving)
    : basis_(std::move(basis)), moving_(std::move(moving)), slopes_(natural_units(best)) {
  for (double& slope : slopes_) slope = probed_deviations / slope;
  point_ = whitened(slopes_);
  std::ranges::transform(point_, best.point, point_.begin(), std::plus());
}

Point Probe::whitened(std::span<const double> gradient) const {
  std::vector<double> along = basis_.slopes(gradient);
  for (std::size_t axis = 0; axis < along.size(); ++axis)
    along[axis] /= std::sqrt(basis_.curvatures()[axis]);
  return basis_.step(along);
}

bool Probe::confirms(const Evaluation& there) const {
  const Point found = whitened(there.gradient);
  return std::ranges::all_of(moving_, [&](std::size_t i) {
    return std::fabs(found[i] * slopes_[i] / (probed_deviations * probed_deviations) + 1) < 0.15;
  });
}

Maximum assess_convergence(std::shared_ptr<const Objective> objective, const Search& search,
                           Iterate found, bool confirmed) {
  const Indexes& free = search.free;
  Maximum maximum{std::move(objective), free, std::move(found)};
  Iterate& best = maximum.best;
  std::optional<std::string> fault;
  if (!confirmed) fault = why_not_converged(search, best, most_gain_left);
  Indexes kinked;
  if (!confirmed && search.objective.has_kinks() && is_smooth(best.at, free)) {
    const SecantHessian secant = secant_hessian(search, best);
    kinked = secant.kinked;
    if (fault && !kinked.empty()) {
      best = maximise_over_kinks(search, best, secant);
      fault = why_not_converged(search, best, most_gain_left_at_kinks);
    }
  }
  maximum.converged = !fault;
  maximum.message = fault.value_or("converged");

  const Indexes moving = off_bounds(search, best);
  Indexes pinned;
  std::ranges::set_difference(free, moving, std::back_inserter(pinned));
  if (!pinned.empty()) maximum.message += "; at a bound: " + names_of(search.objective, pinned);
  if (!kinked.empty() && !fault) {
    maximum.message += fmt::format(
        "; the Hessian's errors do not hold, since ln L has kinks in {}. Take intervals",
        names_of(search.objective, kinked));
  }
  find_covariance(maximum, moving);
  return maximum;
}

}  // namespace prodstream::detail::likelihood
