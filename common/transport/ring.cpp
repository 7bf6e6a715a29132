#include "common/transport/ring.hpp"

#include <utility>

namespace prodstream::detail {
namespace {

std::int64_t plane_bytes(std::int64_t states, std::int64_t words) {
  return (states * words + 7) / 8 * 64;
}

}  // namespace

Extent RowShape::extent(std::int64_t states, std::int64_t extra_states) const {
  Extent total{plane_bytes(states, parameters) + plane_bytes(states, has_powers() ? 1 : 0), 0};
  for (std::size_t output = 0; output < parts.size(); ++output) {
    total.dense += plane_bytes(states, doubles(output));
    if (folded) total.rare += plane_bytes(extra_states, extra_words(parts[output].op));
  }
  return total;
}

Extent RowShape::state_extent() const {
  const Extent eight = extent(8);
  return {eight.dense / 8, eight.rare / 8};
}

Ring::Ring(RowShape shape, std::int64_t origin, std::int64_t capacity, std::int64_t extra_capacity,
           std::byte* dense, std::byte* rare)
    : shape_(std::move(shape)),
      origin_(origin),
      capacity_(capacity),
      extra_capacity_(shape_.folded ? extra_capacity : capacity) {
  const auto carve = [&](std::byte*& from, std::int64_t states, std::int64_t words) -> void* {
    return words == 0 ? nullptr : std::exchange(from, from + plane_bytes(states, words));
  };
  for (std::size_t output = 0; output < shape_.parts.size(); ++output) {
    const std::int64_t doubles = shape_.doubles(output);
    const int powers = output == 0 && shape_.has_powers() ? 1 : 0;
    const std::int64_t words = shape_.folded ? extra_words(shape_.parts[output].op) : powers;
    auto* values = static_cast<double*>(carve(dense, capacity, doubles));
    auto* extras =
        static_cast<std::int64_t*>(carve(shape_.folded ? rare : dense, extra_capacity_, words));
    planes_.push_back({values, doubles, extras, words});
  }
  parameters_ = static_cast<double*>(carve(dense, capacity, shape_.parameters));
}

Source Ring::source(std::size_t output, std::int64_t state) const {
  const auto [values, extras] = at(output, state);
  const std::int64_t doubles = planes_[output].doubles;
  return {values, extras, doubles, static_cast<std::int32_t>(doubles), shape_.folded};
}

bool may_be_marked(Op op, const double* partials, std::int64_t states) {
  const scalar::Bits mask =
      op == Op::product ? scalar::Product::packed_mask : scalar::exponent_mask;
  scalar::Bits any = 0;
  // The top bit is set where the tail has all of the mask's. Without a comparison it vectorises.
  for (std::int64_t state = 0; state < states; ++state) {
    any |= (~scalar::as_bits(partials[state * partial_width + 1]) & mask) - 1;
  }
  return any >> 63 != 0;
}

void copy_states(const Ring& from, Range range, const Ring& to) {
  const RowShape& shape = from.shape();
  const std::int64_t states = range.states();
  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    const Partials in = from.at(output, range.first);
    const Partials out = to.at(output, range.first);
    std::copy_n(in.values, states * shape.doubles(output), out.values);
    if (!shape.folded) {
      if (in.extras != nullptr) std::copy_n(in.extras, states, out.extras);
      continue;
    }
    const Op op = shape.parts[output].op;
    const int words = extra_words(op);
    each_marked(op, in.values, states, [&](std::int64_t index) {
      std::copy_n(in.extras + index * words, words, out.extras + index * words);
    });
  }
  std::copy_n(from.parameters(range.first), states * shape.parameters, to.parameters(range.first));
}

}  // namespace prodstream::detail
