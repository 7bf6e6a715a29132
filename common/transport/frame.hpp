#pragma once

// A frame carries any range of one source's states: a header, which is a protocol::Frame, and a
// body. For each output the body has the values, and then the raw rows' powers of two or the extras
// of the marked partials. The carried parameters come last.

#include "common/transport/bytes.hpp"
#include "common/transport/ring.hpp"

namespace prodstream::detail {

/// The most that a pushing worker sends at once, but for extras. Over TCP 64 KiB would stand still
/// while its sender computes.
constexpr std::int64_t message_bytes = 56 << 10;

/// The memory of states that do not wrap in `ring`, but for their extras: each output's values,
/// any powers of two, and any parameters. Empty planes are left out.
std::vector<std::span<std::byte>> planes_of(const Ring& ring, Range range);
std::int64_t plane_count(const RowShape& shape);

/// Whether any partial of those states is marked.
bool has_extras(const Ring& ring, Range range);

/// Appends the body for states that do not wrap in `ring`.
void write_body(const Ring& ring, Range range, Bytes& frame);

/// Copies the states from `first_wanted` on, of a body that holds `range`, into a ring of its
/// source's shape. Throws an Error if the body has another length than it should.
void read_body(std::span<const std::uint8_t> body, Range range, std::int64_t first_wanted,
               const Ring& ring);

}  // namespace prodstream::detail
