#pragma once

// A plan's primitives on the GPU, for any double. Each has its Operation's name.

#include "models/formula/math/large_angles.hpp"
#include "models/formula/math/tables.hpp"

namespace prodstream::detail::formula {

__device__ const Tables global_tables = tables;
__shared__ Tables shared_tables;

/// Every thread of a block calls it, before any primitive.
__forceinline__ void load_tables() {
  const auto* from = reinterpret_cast<const double*>(&global_tables);
  auto* to = reinterpret_cast<double*>(&shared_tables);
#pragma unroll 1
  for (unsigned at = threadIdx.x; at < sizeof(Tables) / sizeof(double); at += blockDim.x)
    to[at] = from[at];
  __syncthreads();
}

namespace math {

using namespace scalar;

__forceinline__ double look_up(Table table, Bits index) {
  return shared_tables.values[table][static_cast<unsigned>(index) % 16];
}

__forceinline__ double root_power(double /*power*/, double shifted) {
  const auto count = static_cast<unsigned>(__double2loint(shifted));
  static_assert(root_bits == 8);
  // A dot product of bytes picks the index and scales it in one instruction.
  const double root = *reinterpret_cast<const double*>(
      reinterpret_cast<const char*>(shared_tables.lowered_roots) + __dp4a(count, 8U, 0U));
  return __hiloint2double(static_cast<int>(__double2hiint(root) + (count << (20 - root_bits))),
                          __double2loint(root));
}

/// The high word's size as a float. Comparing these spares the double-precision units. It is NaN
/// for NaN, and for what is above 2^1017.
__forceinline__ float rough_size(double x) { return fabsf(__int_as_float(__double2hiint(x))); }

__forceinline__ double held_size(double x, double limit) {
  return __hiloint2double(__float_as_int(fminf(rough_size(x), rough_size(limit))),
                          __double2loint(x));
}

__forceinline__ double less_1024(Bits field) { return static_cast<int>(field) - 1024; }

__forceinline__ double at_most_one(double x) {
  return __hiloint2double(__double2hiint(x), rough_size(x) < rough_size(1) ? __double2loint(x) : 0);
}

#define PRODSTREAM_LANEWISE __forceinline__
// An instruction reads constant memory for nothing, but a literal costs it two more.
#define PRODSTREAM_SERIES __constant__ double
#define PRODSTREAM_UNROLLED _Pragma("unroll")
#include "models/formula/math/primitives.inl"
#undef PRODSTREAM_LANEWISE

/// Whether a truth that comes from memory is 1. It spares the double-precision units.
__forceinline__ bool holds(double truth) { return __double2hiint(truth) != 0; }

__forceinline__ double add(double a, double b) { return a + b; }
__forceinline__ double subtract(double a, double b) { return a - b; }
__forceinline__ double multiply(double a, double b) { return a * b; }
__forceinline__ double divide(double a, double b) { return a / b; }
__forceinline__ double negate(double x) { return -x; }
__forceinline__ double abs(double x) { return ::fabs(x); }
__forceinline__ double min(double a, double b) { return minimum(a, b); }
__forceinline__ double max(double a, double b) { return maximum(a, b); }
__forceinline__ double larger(double a, double b) { return maximum(a, b); }
__forceinline__ double less(double a, double b) { return a < b ? 1.0 : 0.0; }
__forceinline__ double less_equal(double a, double b) { return a <= b ? 1.0 : 0.0; }
__forceinline__ double equal(double a, double b) { return a == b ? 1.0 : 0.0; }
__forceinline__ double not_equal(double a, double b) { return a != b ? 1.0 : 0.0; }
__forceinline__ double both(double a, double b) { return a != 0 && b != 0 ? 1.0 : 0.0; }
__forceinline__ double either(double a, double b) { return a != 0 || b != 0 ? 1.0 : 0.0; }
using ::copysign;
using ::floor;
using ::fma;
using ::fmod;
using ::sqrt;

__noinline__ double reduce_angle(double x, double quarters) {
  return reduce_large_angle(x, quarters);
}

}  // namespace math
}  // namespace prodstream::detail::formula
