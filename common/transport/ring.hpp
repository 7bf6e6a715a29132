#pragma once

// Where a source's states lie, on a worker and in the aggregator's window alike.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/number/partials.hpp"

namespace prodstream::detail {

/// The states from `first` up to `end`.
struct Range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t states() const { return end - first; }
  bool operator==(const Range&) const = default;
};

/// One output's part of a source's row.
struct Part {
  Op op = Op::product;
  std::int64_t width = 0;
};

/// Some memory, in the two kinds that rings take.
struct Extent {
  std::int64_t dense = 0;  ///< Bytes that every state uses.
  std::int64_t rare = 0;   ///< Bytes for extras, which mostly stay untouched.

  [[nodiscard]] std::int64_t bytes() const { return dense + rare; }
  Extent operator+(const Extent& other) const { return {dense + other.dense, rare + other.rare}; }
};

/// What a source holds for each state.
struct RowShape {
  std::vector<Part> parts;
  bool folded = true;           ///< Whether each part is a partial.
  std::int64_t parameters = 0;  ///< One source carries them for all.

  [[nodiscard]] std::int64_t doubles(std::size_t output) const {
    return folded ? partial_width : parts[output].width;
  }
  /// A raw row keeps its power of two, which belongs to the first output, beside it.
  [[nodiscard]] bool has_powers() const { return !folded && parts.front().op == Op::product; }
  /// What a ring of so many states takes. Each of its planes is whole cache lines.
  [[nodiscard]] Extent extent(std::int64_t states) const { return extent(states, states); }
  /// The same where only `extra_states` of them have a place for extras at a time.
  [[nodiscard]] Extent extent(std::int64_t states, std::int64_t extra_states) const;
  /// What one more state adds to that.
  [[nodiscard]] Extent state_extent() const;
};

/// A view of `capacity` states, as one plane for each output. State `origin` lies at the front, and
/// a state takes the place of the one `capacity` before it.
class Ring {
 public:
  Ring() = default;
  /// The memory is shape.extent(capacity), aligned to cache lines.
  Ring(RowShape shape, std::int64_t origin, std::int64_t capacity, std::byte* dense,
       std::byte* rare)
      : Ring(std::move(shape), origin, capacity, capacity, dense, rare) {}
  /// A partial's extra takes the place of the one `extra_capacity` before it, which its writer has
  /// to allow for. Its ranges must not wrap around that either.
  Ring(RowShape shape, std::int64_t origin, std::int64_t capacity, std::int64_t extra_capacity,
       std::byte* dense, std::byte* rare);

  [[nodiscard]] const RowShape& shape() const { return shape_; }
  void move_origin(std::int64_t origin) { origin_ = origin; }

  /// The part of `range` that lies in one stretch of memory with its first state.
  [[nodiscard]] Range unwrapped(Range range) const {
    return {range.first, std::min(range.end, range.first + capacity_ - place(range.first))};
  }

  /// An output's values and extras from `state` on. For raw rows the extras are the powers of two.
  [[nodiscard]] Partials at(std::size_t output, std::int64_t state) const {
    const Plane& plane = planes_[output];
    const std::int64_t index = place(state);
    const std::int64_t extra =
        extra_capacity_ == capacity_ ? index : (state - origin_) % extra_capacity_;
    return {plane.values + index * plane.doubles, plane.extras + extra * plane.extra_words};
  }
  [[nodiscard]] Source source(std::size_t output, std::int64_t state) const;
  [[nodiscard]] double* parameters(std::int64_t state) const {
    return parameters_ + place(state) * shape_.parameters;
  }

 private:
  struct Plane {
    double* values;
    std::int64_t doubles;
    std::int64_t* extras;
    std::int64_t extra_words;
  };

  [[nodiscard]] std::int64_t place(std::int64_t state) const {
    return (state - origin_) % capacity_;
  }

  RowShape shape_;
  std::int64_t origin_ = 0;
  std::int64_t capacity_ = 1;
  std::int64_t extra_capacity_ = 1;
  std::vector<Plane> planes_;
  double* parameters_ = nullptr;
};

/// False if none of the partials is marked. It is several times as quick as looking at each.
bool may_be_marked(Op op, const double* partials, std::int64_t states);

/// Calls visit(index) for each of `states` partials that is marked.
template <class Visit>
void each_marked(Op op, const double* partials, std::int64_t states, Visit visit) {
  if (!may_be_marked(op, partials, states)) return;
  for (std::int64_t index = 0; index < states; ++index) {
    if (is_marked(op, partials + index * partial_width)) [[unlikely]] {
      visit(index);
    }
  }
}

/// Copies states between rings of one shape. They wrap in neither.
void copy_states(const Ring& from, Range range, const Ring& to);

}  // namespace prodstream::detail
