#include "models/likelihood/climb.hpp"

#include <cmath>
#include <numeric>

namespace prodstream::detail::likelihood {
namespace {

/// Less, in a parameter's own units, is rounding.
constexpr double least_curvature = 1e-14;
/// A step goes only this share of the way to a bound, unless that bound has cut two steps short.
/// A share that jumps to 0 would leave its peak's parameters without any slope.
constexpr double reach = 0.9;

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

class Climber {
 public:
  Climber(const Search& search, Point start, const Matrix* hessian)
      : search_(search), hessian_(hessian), here_{start, evaluate(start)}, cuts_(start.size()) {}

  Summit run() {
    if (!is_smooth(here_.at, search_.free)) return here_;
    units_ = natural_units(here_);
    for (const std::size_t i : unpinned(search_, here_))
      radius_ = std::max(radius_, std::fabs(here_.at.gradient[i]) * units_[i]);
    while (take_step()) {
      here_.out_of_steps = ++here_.steps == most_steps;
      if (here_.out_of_steps) break;
    }
    return here_;
  }

 private:
  struct Trial {
    Point point;
    double gain = 0;    ///< That the derivatives promise.
    double length = 0;  ///< In units.
  };

  [[nodiscard]] Evaluation evaluate(const Point& point) const {
    search_.poll();
    Evaluation at = search_.objective.evaluate(hessian_ ? Depth::gradient : Depth::hessian, point);
    if (hessian_) at.matrix = *hessian_;
    return at;
  }

  /// How far a parameter may go in this step's direction.
  [[nodiscard]] double limit(std::size_t i, double step) const {
    const Bounds& bounds = search_.objective.parameters()[i].bounds;
    const double bound = step < 0 ? bounds.low : bounds.high;
    return cuts_[i] >= 2 ? bound : here_.point[i] + reach * (bound - here_.point[i]);
  }

  /// Where the bounds let a share of the step end.
  [[nodiscard]] Trial trial_of(const std::vector<double>& step, double share) const {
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
      trial.length += (moved[i] / units_[i]) * (moved[i] / units_[i]);
    }
    trial.length = std::sqrt(trial.length);
    return trial;
  }

  /// The best step of the parameters that it would not take through a bound at which they stand.
  [[nodiscard]] std::vector<double> free_step() const {
    for (Indexes moving = unpinned(search_, here_); !moving.empty();) {
      const Spectrum spectrum(here_.at.matrix, moving, units_);
      std::vector<double> step = spectrum.step(
          best_within(spectrum.curvatures(), spectrum.slopes(here_.at.gradient), radius_));
      const auto blocked = [&](std::size_t i) {
        return step[i] != 0 && limit(i, step[i]) == here_.point[i];
      };
      if (std::erase_if(moving, blocked) == 0) return step;
    }
    return std::vector<double>(units_.size());
  }

  /// The better of the step's projection on the bounds, and of its part up to the first of them.
  [[nodiscard]] Trial bounded(const std::vector<double>& step) const {
    double share = 1;
    for (const std::size_t i : search_.free) {
      if (step[i] != 0) share = std::min(share, (limit(i, step[i]) - here_.point[i]) / step[i]);
    }
    return std::max(trial_of(step, 1), trial_of(step, share),
                    [](const Trial& a, const Trial& b) { return a.gain < b.gain; });
  }

  /// Returns false if nothing more is to be gained.
  bool take_step() {
    const std::vector<double> step = free_step();
    const Trial trial = bounded(step);
    const double size = std::fabs(here_.at.value);
    const bool cut = std::ranges::any_of(search_.free, [&](std::size_t i) {
      return step[i] != 0 && trial.point[i] == limit(i, step[i]);
    });
    if (!(trial.gain > (cut ? 0 : 1e-26 * size))) return false;
    // Below the noise of ln L only the gradient can judge, by promising ever less.
    const double noise = 1e-12 * size + search_.objective.roughness();
    const bool polishing = trial.gain < noise && (cut || trial.length < 0.9 * radius_);
    if (polishing && !cut && trial.gain > 0.5 * last_polish_) return false;

    Evaluation there = evaluate(trial.point);
    const double gain = is_smooth(there, search_.free) ? there.gain_over(here_.at) : -HUGE_VAL;
    const double ratio = polishing && gain > -noise ? 0.5 : gain / trial.gain;
    if (ratio < 0.25) radius_ = 0.25 * trial.length;
    if (ratio > 0.75) radius_ = std::max(radius_, 2 * trial.length);
    if (!(ratio > 1e-4)) return trial.gain > 1e-4 * noise;

    last_polish_ = polishing && !cut ? trial.gain : HUGE_VAL;
    for (const std::size_t i : search_.free)
      cuts_[i] = step[i] != 0 && trial.point[i] == limit(i, step[i]) ? cuts_[i] + 1 : 0;
    here_.point = trial.point;
    here_.at = std::move(there);
    // A curvature that passes through 0 must not free its parameter at once.
    const std::vector<double> natural = natural_units(here_);
    for (const std::size_t i : search_.free) units_[i] = std::min(natural[i], 1.2 * units_[i]);
    return true;
  }

  const Search& search_;
  const Matrix* hessian_;
  Summit here_;
  std::vector<int> cuts_;  ///< How many steps in a row a bound has cut short.
  std::vector<double> units_;
  double radius_ = 1;
  double last_polish_ = HUGE_VAL;
};

}  // namespace

Summit climb(const Search& search, Point start, const Matrix* hessian) {
  return Climber(search, std::move(start), hessian).run();
}

bool is_smooth(const Evaluation& at, const Indexes& parameters) {
  bool finite = std::isfinite(at.value);
  for (const std::size_t i : parameters) {
    finite &= std::isfinite(at.gradient[i]);
    for (const std::size_t j : parameters) finite &= std::isfinite(at.matrix(i, j));
  }
  return finite;
}

Indexes unpinned(const Search& search, const Summit& summit) {
  Indexes moving = search.free;
  std::erase_if(moving, [&](std::size_t i) {
    const Bounds& bounds = search.objective.parameters()[i].bounds;
    const double slope = summit.at.gradient[i];
    return slope != 0 && summit.point[i] == (slope < 0 ? bounds.low : bounds.high);
  });
  return moving;
}

std::vector<double> natural_units(const Summit& summit) {
  std::vector<double> units;
  for (std::size_t i = 0; i < summit.point.size(); ++i) {
    const double curvature = std::fabs(summit.at.matrix(i, i));
    const double slope = std::fabs(summit.at.gradient[i]);
    const double size = summit.point[i] != 0 ? std::fabs(summit.point[i]) : 1;
    units.push_back(curvature > 1e-290 ? 1 / std::sqrt(curvature)
                    : slope > 1e-145   ? std::sqrt(size / slope)
                                       : size);
  }
  return units;
}

}  // namespace prodstream::detail::likelihood
