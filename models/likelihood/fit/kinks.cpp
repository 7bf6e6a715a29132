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
std::vector<double> wide_row(const Search& search, const Summit& summit, std::size_t i,
                             double width) {
  const Bounds& bounds = search.objective.parameters()[i].bounds;
  std::vector<double> row(summit.point.size());
  for (int attempt = 0; attempt < 40; ++attempt) {
    const double low = std::max(summit.point[i] - width, bounds.low);
    const double high = std::min(summit.point[i] + width, bounds.high);
    const std::vector<double> below = gradient_at(search, summit.point, i, low);
    const std::vector<double> above = gradient_at(search, summit.point, i, high);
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
double top_along(const Search& search, const Summit& summit, std::size_t i) {
  const Bounds& bounds = search.objective.parameters()[i].bounds;
  const double width = natural_units(summit)[i];
  double low = std::max(summit.point[i] - width, bounds.low);
  double high = std::min(summit.point[i] + width, bounds.high);
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = 0.5 * (low + high);
    (gradient_at(search, summit.point, i, middle)[i] > 0 ? low : high) = middle;
  }
  return 0.5 * (low + high);
}

}  // namespace

WideCurvature measure_widely(const Search& search, const Summit& summit) {
  WideCurvature wide{summit.at.matrix, {}};
  const std::vector<double> units = natural_units(summit);
  for (const std::size_t i : unpinned(search, summit)) {
    const std::vector<double> row = wide_row(search, summit, i, units[i]);
    if (!(row[i] < 0 && row[i] < 1.25 * summit.at.matrix(i, i))) continue;
    for (const std::size_t j : search.free) {
      const bool measured = std::ranges::count(wide.kinked, j) > 0;
      wide.hessian(i, j) = wide.hessian(j, i) =
          measured ? 0.5 * (row[j] + wide.hessian(i, j)) : row[j];
    }
    wide.kinked.push_back(i);
  }
  return wide;
}

Summit climb_over_kinks(const Search& search, Summit summit, WideCurvature wide) {
  Search smooth = search;
  std::erase_if(smooth.free, [&](std::size_t i) { return std::ranges::count(wide.kinked, i) > 0; });
  int steps = summit.steps;
  for (int round = 0; round < 8; ++round) {
    const Evaluation before = summit.at;
    summit = climb(search, summit.point, &wide.hessian);
    steps += summit.steps;
    for (const std::size_t i : wide.kinked) {
      Point moved = summit.point;
      moved[i] = top_along(search, summit, i);
      const Evaluation there = search.objective.evaluate(Depth::value, moved);
      if (!(there.gain_over(summit.at) > 0)) continue;
      summit.point = moved;
      summit.at.value = there.value;
      summit.at.remainder = there.remainder;
    }
    summit = climb(smooth, summit.point);
    steps += summit.steps;
    wide.hessian = measure_widely(search, summit).hessian;
    if (summit.at.gain_over(before) < 1e-6) break;
  }
  summit.at.matrix = std::move(wide.hessian);
  summit.steps = steps;
  return summit;
}

}  // namespace prodstream::detail::likelihood
