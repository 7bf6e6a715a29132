#include "models/likelihood/fit/trust_region.hpp"

#include <cmath>
#include <numeric>

namespace prodstream::detail::likelihood {
namespace {

/// A smaller curvature, in natural units, is rounding error.
constexpr double least_curvature = 1e-14;
/// A step goes only this share of the way to a bound, unless that bound has cut two steps short.
/// A share that jumps to 0 would leave its peak's parameters without any slope.
constexpr double fraction_to_boundary = 0.9;
/// As a share of ln L.
constexpr double least_relative_gain = 1e-26;
/// With so many, a Hessian costs several gradients. Where ln L is concave, it is estimated from
/// those until the last step. With few rows, the algebra of the further steps would cost more.
constexpr std::size_t parameters_worth_estimating = 16;
constexpr std::int64_t rows_worth_estimating = 10'000;

double length(std::span<const double> vector) {
  return std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
}

/// The best distances along the axes within a radius, by Moré and Sorensen's conditions.
std::vector<double> best_within(const std::vector<double>& curvatures,
                                const std::vector<double>& slopes, double radius) {
  std::vector<double> distances(slopes.size());
  const double least = std::min(curvatures.front(), 0.0);
  const auto length_at = [&](double damping) {
    for (std::size_t axis = 0; axis < slopes.size(); ++axis)
      distances[axis] = slopes[axis] / (curvatures[axis] - least + damping);
    return length(distances);
  };
  if (least < -1e-8) {
    // ln L would seem to rise without end, so go no further than if it curved down as much.
    for (std::size_t axis = 0; axis < slopes.size(); ++axis)
      distances[axis] = slopes[axis] / std::max(std::fabs(curvatures[axis]), least_curvature);
    radius = std::min(radius, std::max(1.0, length(distances)));
  }
  if (const double undamped = length_at(least_curvature); undamped <= radius) {
    // At a saddle no slope leads away.
    if (least < -1e-8) distances.front() += std::copysign(radius - undamped, distances.front());
    return distances;
  }
  double low = least_curvature;
  double high = length(slopes) / radius;
  for (int halving = 0; halving < 20; ++halving) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (length_at(middle) > radius ? low : high) = middle;
  }
  length_at(high);
  return distances;
}

/// The update of Broyden, Fletcher, Goldfarb and Shanno, for a step from `from` to `to`.
Matrix estimate_hessian(const Indexes& free, const Iterate& from, const Point& to,
                        const std::vector<double>& gradient) {
  Matrix hessian = from.at.matrix;
  std::vector<double> expected(to.size());
  std::vector<double> found(to.size());
  double expected_curvature = 0;
  double found_curvature = 0;
  for (const std::size_t i : free) {
    for (const std::size_t j : free) expected[i] += hessian(i, j) * (to[j] - from.point[j]);
    found[i] = gradient[i] - from.at.gradient[i];
    expected_curvature += expected[i] * (to[i] - from.point[i]);
    found_curvature += found[i] * (to[i] - from.point[i]);
  }
  if (!(expected_curvature < 0 && found_curvature < 0)) return hessian;
  for (const std::size_t i : free) {
    for (const std::size_t j : free)
      hessian(i, j) +=
          found[i] * found[j] / found_curvature - expected[i] * expected[j] / expected_curvature;
  }
  return hessian;
}

}  // namespace

TrustRegionSearch::TrustRegionSearch(Search search, Point start, const Matrix* hessian)
    : search_(std::move(search)),
      hessian_(hessian),
      here_{start, {}},
      cuts_(start.size()),
      may_estimate_(hessian == nullptr && start.size() >= parameters_worth_estimating &&
                    search_.objective.rows() >= rows_worth_estimating),
      wanted_(hessian != nullptr ? Depth::gradient : Depth::hessian),
      trial_{std::move(start)} {}

/// How far a parameter may go in this step's direction.
double TrustRegionSearch::limit(std::size_t i, double step) const {
  const Bounds& bounds = search_.objective.parameters()[i].bounds;
  const double bound = step < 0 ? bounds.low : bounds.high;
  return cuts_[i] >= 2 ? bound : here_.point[i] + fraction_to_boundary * (bound - here_.point[i]);
}

/// Where the bounds let a share of the step end.
TrustRegionSearch::Trial TrustRegionSearch::trial_of(const std::vector<double>& step,
                                                     double share) const {
  Trial trial{here_.point};
  std::vector<double> moved(step.size());
  for (const std::size_t i : search_.free) {
    if (step[i] == 0) continue;
    const bool cut = share >= (limit(i, step[i]) - here_.point[i]) / step[i];
    trial.point[i] = cut ? limit(i, step[i]) : here_.point[i] + share * step[i];
    moved[i] = trial.point[i] - here_.point[i];
  }
  for (const std::size_t i : search_.free) {
    double bend = 0;
    for (const std::size_t j : search_.free) bend += here_.at.matrix(i, j) * moved[j];
    trial.gain += moved[i] * (here_.at.gradient[i] + 0.5 * bend);
  }
  trial.length = length_in_units(moved);
  return trial;
}

double TrustRegionSearch::length_in_units(const std::vector<double>& step) const {
  double squares = 0;
  for (const std::size_t i : search_.free) squares += (step[i] / units_[i]) * (step[i] / units_[i]);
  return std::sqrt(squares);
}

/// The best step of these parameters within the radius.
TrustRegionSearch::Step TrustRegionSearch::step_of(const Indexes& moving) const {
  const Evaluation& at = here_.at;
  auto newton = newton_step(at.matrix, at.gradient, moving, units_);
  if (newton && length_in_units(*newton) <= radius_) return {std::move(*newton), true};
  const Eigenbasis basis(at.matrix, moving, units_);
  return {basis.step(best_within(basis.curvatures(), basis.slopes(at.gradient), radius_)),
          basis.curvatures().front() > 1e-8};
}

/// The best step of the parameters that it would not take through a bound at which they stand.
TrustRegionSearch::Step TrustRegionSearch::free_step() const {
  for (Indexes moving = off_bounds(search_, here_); !moving.empty();) {
    Step step = step_of(moving);
    const auto blocked = [&](std::size_t i) {
      return step.distances[i] != 0 && limit(i, step.distances[i]) == here_.point[i];
    };
    if (std::erase_if(moving, blocked) == 0) return step;
  }
  return {std::vector<double>(units_.size())};
}

/// The better of the step's projection on the bounds, and of its part up to the first of them.
TrustRegionSearch::Trial TrustRegionSearch::bounded(const std::vector<double>& step) const {
  double share = 1;
  for (const std::size_t i : search_.free) {
    if (step[i] != 0) share = std::min(share, (limit(i, step[i]) - here_.point[i]) / step[i]);
  }
  if (share == 1) return trial_of(step, 1);
  return std::max(trial_of(step, 1), trial_of(step, share),
                  [](const Trial& a, const Trial& b) { return a.gain < b.gain; });
}

bool TrustRegionSearch::is_cut(std::size_t i) const {
  return step_.distances[i] != 0 && trial_.point[i] == limit(i, step_.distances[i]);
}

double TrustRegionSearch::noise() const {
  return 1e-12 * std::fabs(here_.at.value) + search_.objective.roughness();
}

void TrustRegionSearch::take(Evaluation at) {
  if (hessian_ != nullptr) at.matrix = *hessian_;
  if (!step_.distances.empty()) return accept_or_reject(std::move(at));
  here_.at = std::move(at);
  if (!is_smooth(here_.at, search_.free) || here_.out_of_steps) return finish();
  // After BFGS steps, stop at a larger gain, since each further step costs an exact Hessian.
  if (!units_.empty()) return propose(1e4 * least_relative_gain);
  units_ = natural_units(here_);
  for (const std::size_t i : off_bounds(search_, here_))
    radius_ = std::max(radius_, std::fabs(here_.at.gradient[i]) * units_[i]);
  // A long first step from where ln L is not concave may leap off the nearest peak.
  if (!free_step().is_concave) radius_ = std::max(1.0, 0.2 * radius_);
  propose(least_relative_gain);
}

void TrustRegionSearch::propose(double least_gain) {
  step_ = free_step();
  trial_ = bounded(step_.distances);
  cut_ = std::ranges::any_of(search_.free, [&](std::size_t i) { return is_cut(i); });
  if (!(trial_.gain > (cut_ ? 0 : least_gain * std::fabs(here_.at.value)))) return finish();
  // When the predicted gain is below the rounding of ln L, go on only while it halves at each step.
  polishing_ = trial_.gain < noise() && (cut_ || trial_.length < 0.9 * radius_);
  if (polishing_ && !cut_ && trial_.gain > 0.5 * last_polish_) return finish();
  const bool estimates = may_estimate_ && step_.is_concave && estimates_ < search_.free.size();
  wanted_ = hessian_ != nullptr || estimates ? Depth::gradient : Depth::hessian;
}

void TrustRegionSearch::accept_or_reject(Evaluation there) {
  const bool estimated = there.matrix.size == 0;
  if (estimated) there.matrix = estimate_hessian(search_.free, here_, trial_.point, there.gradient);
  const double gain = is_smooth(there, search_.free) ? there.gain_over(here_.at) : -HUGE_VAL;
  const double ratio = polishing_ && gain > -noise() ? 0.5 : gain / trial_.gain;
  if (estimates_ > 0 && !(ratio >= 0.25)) return ask_for_hessian();
  if (ratio < 0.25) radius_ = 0.25 * trial_.length;
  if (ratio > 0.75) radius_ = std::max(radius_, 2 * trial_.length);

  if (ratio > 1e-4) {
    last_polish_ = polishing_ && !cut_ ? trial_.gain : HUGE_VAL;
    for (const std::size_t i : search_.free) cuts_[i] = is_cut(i) ? cuts_[i] + 1 : 0;
    here_.point = trial_.point;
    here_.at = std::move(there);
    estimates_ = estimated ? estimates_ + 1 : 0;
    // A curvature that passes through 0 must not free its parameter at once.
    const std::vector<double> natural = natural_units(here_);
    for (const std::size_t i : search_.free) units_[i] = std::min(natural[i], 1.2 * units_[i]);
  } else if (!(trial_.gain > 1e-4 * noise())) {
    return finish();
  }
  here_.out_of_steps = ++here_.steps == most_steps;
  if (here_.out_of_steps) return finish();
  propose(least_relative_gain);
}

void TrustRegionSearch::ask_for_hessian() {
  wanted_ = Depth::hessian;
  trial_ = {here_.point};
  step_ = {};
  estimates_ = 0;
  last_polish_ = HUGE_VAL;
}

void TrustRegionSearch::finish() {
  wanted_.reset();
  if (estimates_ == 0) return;
  may_estimate_ = false;
  ask_for_hessian();
}

Iterate maximise(const Search& search, Point start, const Matrix* hessian) {
  TrustRegionSearch search_state(search, std::move(start), hessian);
  while (const std::optional<Depth> depth = search_state.wanted_depth()) {
    search.poll();
    search_state.take(search.objective.evaluate(*depth, search_state.wanted_point()));
  }
  return std::move(search_state.best());
}

bool is_smooth(const Evaluation& at, const Indexes& parameters) {
  bool finite = std::isfinite(at.value);
  for (const std::size_t i : parameters) {
    finite &= std::isfinite(at.gradient[i]);
    for (const std::size_t j : parameters) finite &= std::isfinite(at.matrix(i, j));
  }
  return finite;
}

Indexes off_bounds(const Search& search, const Iterate& best) {
  Indexes moving = search.free;
  std::erase_if(moving, [&](std::size_t i) {
    const Bounds& bounds = search.objective.parameters()[i].bounds;
    const double slope = best.at.gradient[i];
    return slope != 0 && best.point[i] == (slope < 0 ? bounds.low : bounds.high);
  });
  return moving;
}

std::vector<double> natural_units(const Iterate& best) {
  std::vector<double> units;
  units.reserve(best.point.size());
  for (std::size_t i = 0; i < best.point.size(); ++i) {
    const double curvature = std::fabs(best.at.matrix(i, i));
    const double slope = std::fabs(best.at.gradient[i]);
    const double size = best.point[i] != 0 ? std::fabs(best.point[i]) : 1;
    units.push_back(curvature > 1e-290 ? 1 / std::sqrt(curvature)
                    : slope > 1e-145   ? std::sqrt(size / slope)
                                       : size);
  }
  return units;
}

}  // namespace prodstream::detail::likelihood
