#pragma once

// NVRTC has neither a standard library nor GCC's built-ins. This is what the shared arithmetic
// uses, and it stands in for <bit>, <cmath> and <cstdint>.

#define __builtin_huge_val() __longlong_as_double(0x7ff0000000000000)
#define __builtin_nan(text) __longlong_as_double(0x7ff8000000000000)
#define __extension__

namespace std {  // NOLINT(bugprone-std-namespace-modification)

using int64_t = long;
using uint64_t = unsigned long;
using uint8_t = unsigned char;
using ::fabs;
using ::fma;
using ::isnan;
using ::rint;

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace std
