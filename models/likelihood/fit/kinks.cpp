#include "models/likelihood/fit/kinks.hpp"

#include <cmath>

namespace prodstream::detail::likelihood {
namespace {

/// The gradient where one parameter has another value.
std::vector<double> gradient_at(const Search& search, Point point, std::size_t i, double value) {
  search.poll();
  point[i] = value;
  return search.objective.evaluate(Depth::gradient, point).gradient;
}

/// A row of the Hessian, from differences over a width that fits the curvature found.
std::vector<double> secant_row(const Search& search, const Iterate& best, std::size_t i,
                               double width) {
  const Bounds& bounds = search.objective.parameters()[i].bounds;
  std::vector<double> row(best.point.size());
  for (int attempt = 0; attempt < 40; ++attempt) {
    const double low = std::max(best.point[i] - width, bounds.low);
    const double high = std::min(best.point[i] + width, bounds.high);
    const std::vector<double> below = gradient_at(search, best.point, i, low);
    const std::vector<double> above = gradient_at(search, best.point, i, high);
    if (!std::isfinite(above[i] - below[i])) {
      width /= 3;
      continue;
    }
    for (const std::size_t j : search.free)
      row[j] = high > low ? (above[j] - below[j]) / (high - low) : 0;
    const double fitting = row[i] < 0 ? 1 / std::sqrt(-row[i]) : 4 * width;
    if (fitting > 0.7 * width && fitting < 1.4 * width) break;
    width = fitting;
  }
  return row;
}

/// Halves the range in which one parameter's slope changes its sign.
double top_along(const Search& search, const Iterate& best, std::size_t i) {
  const Bounds& bounds = search.objective.parameters()[i].bounds;
  const double width = natural_units(best)[i];
  double low = std::max(best.point[i] - width, bounds.low);
  double high = std::min(best.point[i] + width, bounds.high);
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = 0.5 * (low + high);
    (gradient_at(search, best.point, i, middle)[i] > 0 ? low : high) = middle;
  }
  return 0.5 * (low + high);
}

}  // namespace

SecantHessian secant_hessian(const Search& search, const Iterate& best) {
  SecantHessian secant{best.at.matrix, {}};
  const std::vector<double> units = natural_units(best);
  for (const std::size_t i : off_bounds(search, best)) {
    const std::vector<double> row = secant_row(search, best, i, units[i]);
    if (!(row[i] < 0 && row[i] < 1.25 * best.at.matrix(i, i))) continue;
    for (const std::size_t j : search.free) {
      const bool measured = std::ranges::count(secant.kinked, j) > 0;
      secant.hessian(i, j) = secant.hessian(j, i) =
          measured ? 0.5 * (row[j] + secant.hessian(i, j)) : row[j];
    }
    secant.kinked.push_back(i);
  }
  return secant;
}

Iterate maximise_over_kinks(const Search& search, Iterate best, SecantHessian secant) {
  Search smooth = search;
  std::erase_if(smooth.free,
                [&](std::size_t i) { return std::ranges::count(secant.kinked, i) > 0; });
  int steps = best.steps;
  for (int round = 0; round < 8; ++round) {
    const Evaluation before = best.at;
    best = maximise(search, best.point, &secant.hessian);
    steps += best.steps;
    for (const std::size_t i : secant.kinked) {
      Point moved = best.point;
      moved[i] = top_along(search, best, i);
      const Evaluation there = search.objective.evaluate(Depth::value, moved);
      if (!(there.gain_over(best.at) > 0)) continue;
      best.point = moved;
      best.at.value = there.value;
      best.at.remainder = there.remainder;
    }
    best = maximise(smooth, best.point);
    steps += best.steps;
    secant.hessian = secant_hessian(search, best).hessian;
    if (best.at.gain_over(before) < 1e-6) break;
  }
  best.at.matrix = std::move(secant.hessian);
  best.steps = steps;
  return best;
}

}  // namespace prodstream::detail::likelihood
