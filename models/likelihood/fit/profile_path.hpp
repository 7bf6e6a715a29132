#pragma once

// Following a profile. A start that is far off its ridge may be impossible, or may lead to another
// maximum, which would make the profile seem lower than it is.

#include "models/likelihood/fit/trust_region.hpp"

namespace prodstream::detail::likelihood {

/// The last two points of a profile, by how far along it they lie.
class ProfilePath {
 public:
  /// `search` has the parameters that follow, and must outlive it.
  ProfilePath(const Search& search, const Point& first)
      : search_(search), before_{first, 0}, last_{first, 0} {}

  void extend(Point point, double distance);
  /// A start at that distance, with the fixed parameters of `to`. The free ones go on in a straight
  /// line or stay as they are, whichever is better. It is impossible if no way leads there.
  [[nodiscard]] Point start_at(Point to, double distance) const;

 private:
  struct Place {
    Point point;
    double distance;
  };

  const Search& search_;
  Place before_;
  Place last_;
};

/// A start with the fixed parameters of `to`, reached from a maximum in steps that double.
Point walk_towards(const Search& search, const Point& from, const Point& to);

}  // namespace prodstream::detail::likelihood
