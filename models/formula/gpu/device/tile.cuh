#pragma once

// What the statements for a tile use. They also need a Layout, by the name `layout`.

#include "models/formula/gpu/device/fast_math.cuh"
#include "models/formula/gpu/layout.hpp"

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

template <int Count>
__forceinline__ bool any_in_warp(const bool (&conditions)[Count]) {
  return __any_sync(__activemask(), any_of(conditions));
}

}  // namespace prodstream::detail::formula
