#include "models/likelihood/fit/profile_path.hpp"

#include <cmath>
#include <utility>

namespace prodstream::detail::likelihood {
namespace {

/// If the free parameters of `from` are impossible at `to`, they follow the profile in parts.
Point start_towards(const Search& search, Point from, const Point& to) {
  Point rest(to.size());  // The way that is left, as far as it can be foreseen.
  std::ranges::transform(to, from, rest.begin(), std::minus());
  for (const std::size_t i : search.free) rest[i] = 0;
  const auto part_way = [&](double share) {
    Point point = to;
    for (std::size_t i = 0; share < 1 && i < to.size(); ++i) point[i] = from[i] + share * rest[i];
    for (const std::size_t i : search.free) point[i] = from[i] + share * rest[i];
    return point;
  };
  for (int leg = 0; leg < 12 && !search.free.empty(); ++leg) {
    double share = 1;
    while (!std::isfinite(search.objective.evaluate(Depth::value, part_way(share)).value)) {
      share /= 2;
      if (share < 1e-3) return part_way(1);
    }
    if (share == 1) break;
    const Point reached = maximise(search, part_way(share)).point;
    for (std::size_t i = 0; i < to.size(); ++i)
      rest[i] = (reached[i] - from[i]) * (1 - share) / share;
    from = reached;
  }
  return part_way(1);
}

}  // namespace

void ProfilePath::extend(Point point, double distance) {
  before_ = std::exchange(last_, {std::move(point), distance});
}

Point ProfilePath::start_at(Point to, double distance) const {
  for (const std::size_t i : search_.free) to[i] = last_.point[i];
  if (last_.distance != before_.distance) {
    const double times = (distance - last_.distance) / (last_.distance - before_.distance);
    Point straight = to;
    for (const std::size_t i : search_.free) {
      const Bounds& bounds = search_.objective.parameters()[i].bounds;
      straight[i] = std::clamp(to[i] + times * (to[i] - before_.point[i]), bounds.low, bounds.high);
    }
    const auto value_at = [&](const Point& point) {
      return search_.objective.evaluate(Depth::value, point).value;
    };
    if (value_at(straight) > value_at(to)) return straight;
  }
  return start_towards(search_, last_.point, to);
}

Point walk_towards(const Search& search, const Point& from, const Point& to) {
  ProfilePath path(search, from);
  for (const double share : {1. / 64, 1. / 32, 1. / 16, 1. / 8, 1. / 4, 1. / 2, 3. / 4}) {
    Point point(to.size());
    for (std::size_t i = 0; i < to.size(); ++i) point[i] = from[i] + share * (to[i] - from[i]);
    Iterate reached = maximise(search, path.start_at(std::move(point), share));
    if (!std::isfinite(reached.at.value)) break;
    path.extend(std::move(reached.point), share);
  }
  return path.start_at(to, 1);
}

}  // namespace prodstream::detail::likelihood
