#pragma once

// What a formula's generated code may use.

#include "models/formula/gpu/device/folds.cuh"
#include "models/formula/gpu/device/tile.cuh"

namespace prodstream::detail::formula {

/// A plane's value for a tile. `row` points at the thread's first row in that plane.
template <Layout L>
__forceinline__ double load_alone(const double* row, int i) {
  return __ldg(row + L.row(i / L.thread_states));
}

/// The same, for a loop that takes them all. A run starts at an even row, so one load serves two.
template <Layout L>
__forceinline__ double load_with_neighbour(const double* row, int i) {
  const int index = i / L.thread_states;
  const double2 pair = __ldg(reinterpret_cast<const double2*>(row + L.row(index & ~1)));
  return index % 2 == 0 ? pair.x : pair.y;
}

}  // namespace prodstream::detail::formula
