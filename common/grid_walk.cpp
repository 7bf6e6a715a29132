#include "common/grid_walk.hpp"

#include <algorithm>

namespace prodstream::detail {

GridWalk::GridWalk(std::span<const Axis> grid, std::span<const std::size_t> places)
    : values_(grid.size()) {
  for (std::size_t axis = grid.size(); axis-- > 0;) {
    const std::size_t place = places.empty() ? axis : places[axis];
    values_[place] = grid[axis].value(0);
    if (grid[axis].count > 1 || (axis == 0 && cursors_.empty()))
      cursors_.push_back({grid[axis], place});
  }
}

inline double GridWalk::AxisCursor::point() {
  constexpr std::int64_t most_kept = 1024;
  if (index < first_kept || index >= first_kept + std::ssize(kept)) [[unlikely]] {
    first_kept = index / most_kept * most_kept;
    kept.resize(std::min(most_kept, axis.count - first_kept));
    grid_column({&axis, 1}, 0, first_kept, kept);
  }
  return kept[index - first_kept];
}

void GridWalk::parameters(std::int64_t first_state, std::span<double> out) {
  if (out.empty()) return;
  for (AxisCursor& cursor : cursors_) {
    cursor.index = first_state % cursor.axis.count;
    first_state /= cursor.axis.count;
    values_[cursor.place] = cursor.point();
  }
  AxisCursor& fastest = cursors_.front();
  const std::size_t width = values_.size();
  for (double* state = out.data(); state < out.data() + out.size(); state += width) {
    // The fastest value goes in apart, since the copy would have to wait for a change to values_.
    std::ranges::copy(values_, state);
    state[fastest.place] = fastest.point();
    for (AxisCursor& cursor : cursors_) {
      if (++cursor.index == cursor.axis.count) cursor.index = 0;
      if (&cursor != &fastest) values_[cursor.place] = cursor.point();
      if (cursor.index > 0) break;
    }
  }
}

}  // namespace prodstream::detail
