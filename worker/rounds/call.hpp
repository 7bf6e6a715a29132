#pragma once

// What each worker says that it is doing. It travels with the numbers, so checking costs no trip.

#include <cstdint>
#include <string>

#include "prodstream/result.hpp"

namespace prodstream::detail::rounds {

/// A `serve` takes two rounds in turn: the points, and then their rows.
enum class Kind : std::uint8_t {
  allreduce,
  dot,
  points,
  serve,
  own_rows,  ///< No collective: the results of this worker's served rows alone.
  likelihood,
};

/// The call as users know it.
const char* name_of(Kind kind);

struct Call {
  static constexpr std::int64_t unchecked = -1;

  std::int32_t rank = 0;
  Kind kind = Kind::allreduce;
  std::uint8_t op = 0;              ///< The first output's Op.
  std::uint16_t named_outputs = 0;  ///< For messages; it may wrap around.
  /// Of their names and operations, or of a likelihood and its points.
  std::uint64_t outputs_digest = 0;
  std::int64_t states = 0;
  std::int64_t total_width = unchecked;
  std::int64_t width = 0;  ///< This rank's own.

  /// Whether they are the same, but for the rank and its width.
  [[nodiscard]] bool matches(const Call& other) const {
    return kind == other.kind && op == other.op && outputs_digest == other.outputs_digest &&
           states == other.states && total_width == other.total_width;
  }
};

/// The calls of several workers, in brief.
struct Agreement {
  Call first;  ///< With the sum of all widths.
  Call other;  ///< The earliest that does not match it, if there is one.

  explicit Agreement(const Call& call) : first(call), other(call) {}

  [[nodiscard]] bool holds() const { return first.matches(other); }
  void add(const Call& later) {
    if (!first.matches(later) && holds()) other = later;
    first.width += later.width;
  }
  void add(const Agreement& later) {
    add(later.first);
    if (holds()) other = later.other;
  }
};

/// The message that names both sides.
std::string disagreement(const Call& one, const Call& other);
/// The same where the other side made a call that is no round.
std::string disagreement(const Call& one, int other_rank, const char* other_call);

}  // namespace prodstream::detail::rounds
