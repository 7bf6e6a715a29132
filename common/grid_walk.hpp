#pragma once

#include <span>
#include <vector>

#include "common/axis.hpp"

namespace prodstream::detail {

/// Goes through a grid's states like an odometer. The last axis varies fastest.
class GridWalk {
 public:
  GridWalk() = default;
  /// `places` says where each axis's value stands among a state's parameters; by default, in turn.
  explicit GridWalk(std::span<const Axis> grid, std::span<const std::size_t> places = {});

  /// Fills `out` with whole states' parameters.
  void parameters(std::int64_t first_state, std::span<double> out);

 private:
  /// An axis, and a run of its points that is kept.
  struct AxisCursor {
    Axis axis;
    std::size_t place = 0;
    std::int64_t index = 0;
    std::int64_t first_kept = 0;
    std::vector<double> kept{};

    double point();
  };

  /// The fastest first. Axes of one point are left out, if others remain.
  std::vector<AxisCursor> cursors_;
  std::vector<double> values_;
};

}  // namespace prodstream::detail
