#pragma once

#include <cstdint>

#include "prodstream/anywhere.hpp"

namespace prodstream::detail::likelihood {

/// The number at this place in the sequence of SplitMix64.
PRODSTREAM_ANYWHERE std::uint64_t random_word(std::uint64_t seed, std::uint64_t place) {
  std::uint64_t word = seed + (place + 1) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

/// The rows that a pass goes over: a range of the data, or as many that are drawn from it.
struct RowChoice {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::uint64_t seed = 0;  ///< Of the draws. With 0 each row is taken once.

  /// Its place in the data. Draws are made again each time, and so take no memory.
  [[nodiscard]] PRODSTREAM_ANYWHERE std::int64_t row(std::int64_t index) const {
    if (seed == 0) return first + index;
    __extension__ using Wide = unsigned __int128;
    const Wide scaled = Wide{random_word(seed, index)} * static_cast<std::uint64_t>(count);
    return first + static_cast<std::int64_t>(scaled >> 64);
  }
};

}  // namespace prodstream::detail::likelihood
