#pragma once

// A round goes in steps, so that its memory is bounded. To each step every worker brings a parcel
// of values. The parcels are merged into one, value by value, and that is rounded into results.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace prodstream::detail::rounds {

/// The room for a parcel, and for a step's results. Both are aligned to 16 bytes.
constexpr std::int64_t parcel_capacity = 432 << 10;
constexpr std::int64_t results_capacity = 288 << 10;

/// How many values a step can have, if each takes at most so many bytes in a parcel.
consteval std::int64_t values_that_fit(std::int64_t value_bytes, std::int64_t result_bytes) {
  return std::min(parcel_capacity / value_bytes, results_capacity / result_bytes);
}

/// Consecutive values of a round, from `first` to before `end`.
struct Slice {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - first; }
};

/// Memory that holds a slice's values, in a form that only the Reduction knows.
struct Parcel {
  std::byte* data = nullptr;
  Slice slice;
};

/// What the values of a round are. A slice that a method gets lies within each of its parcels.
class Reduction {
 public:
  struct Sizes {
    std::int64_t values;
    std::int64_t step_values;  ///< From values_that_fit().
    std::int64_t result_bytes;
  };

  explicit Reduction(Sizes sizes) : sizes_(sizes) {}
  virtual ~Reduction() = default;

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }

  /// Writes this worker's values.
  virtual void fill(const Parcel& parcel) = 0;
  /// Makes a parcel of a slice, with only the bytes in use. Returns how many those are.
  virtual std::int64_t pack(const Parcel& from, const Parcel& to) = 0;
  /// Readies what pack() made for merge(), in place.
  virtual void unpack(const Parcel& /*parcel*/, std::int64_t /*bytes*/) {}
  /// The parcels are in the order of their workers. `out` may be the first.
  virtual void merge(std::span<const Parcel> parcels, Slice slice, const Parcel& out) = 0;
  /// `results` is the place of the slice's first result, here and in take().
  virtual void round(const Parcel& parcel, Slice slice, std::byte* results) = 0;
  /// Hands results to this worker's caller. The slices come in their order.
  virtual void take(Slice slice, const std::byte* results) = 0;

 private:
  Sizes sizes_;
};

}  // namespace prodstream::detail::rounds
