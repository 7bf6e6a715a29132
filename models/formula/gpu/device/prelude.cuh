#pragma once

// What a formula's generated code may use.

#include "models/formula/gpu/device/fast_math.cuh"
#include "models/formula/gpu/device/folds.cuh"

/// A loop of `i` over a tile, whose value i belongs to state i % thread_states.
#define PRODSTREAM_EACH _Pragma("unroll") for (int i = 0; i < layout.tile; ++i)

namespace prodstream::detail::formula {

template <int Count>
__forceinline__ bool any_of(const bool (&conditions)[Count]) {
  bool any = false;
#pragma unroll
  for (const bool condition : conditions) any |= condition;
  return any;
}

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
