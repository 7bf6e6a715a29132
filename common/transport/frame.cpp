#include "common/transport/frame.hpp"

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

class BodyReader {
 public:
  BodyReader(std::span<const std::uint8_t> body, Range range, std::int64_t first_wanted,
             const Ring& ring)
      : rest_(body), range_(range), first_wanted_(first_wanted), ring_(ring) {}

  void read() {
    const RowShape& shape = ring_.shape();
    for (std::size_t output = 0; output < shape.parts.size(); ++output) {
      const double* values = read_plane(shape.doubles(output), [&](std::int64_t state) {
        return ring_.at(output, state).values;
      });
      if (shape.folded) {
        read_extras(output, values);
      } else if (output == 0 && shape.has_powers()) {
        read_plane(1, [&](std::int64_t state) { return ring_.at(0, state).extras; });
      }
    }
    read_plane(shape.parameters, [&](std::int64_t state) { return ring_.parameters(state); });
    if (!rest_.empty()) fail("a frame is longer than its header says");
  }

 private:
  const double* take(std::int64_t words) {
    if (words > std::ssize(rest_) / 8) fail("a frame is shorter than its header says");
    const auto* taken = reinterpret_cast<const double*>(rest_.data());
    rest_ = rest_.subspan(words * 8);
    return taken;
  }

  template <class Place>
  const double* read_plane(std::int64_t words, Place place) {
    const double* plane = take(range_.states() * words);
    for (std::int64_t state = first_wanted_; state < range_.end && words > 0;) {
      const Range run = ring_.unwrapped({state, range_.end});
      std::memcpy(place(state), plane + (state - range_.first) * words, run.states() * words * 8);
      state = run.end;
    }
    return plane;
  }

  void read_extras(std::size_t output, const double* partials) {
    const Op op = ring_.shape().parts[output].op;
    each_marked(op, partials, range_.states(), [&](std::int64_t index) {
      const double* extra = take(extra_words(op));
      if (range_.first + index < first_wanted_) return;
      std::memcpy(ring_.at(output, range_.first + index).extras, extra, extra_words(op) * 8);
    });
  }

  std::span<const std::uint8_t> rest_;
  Range range_;
  std::int64_t first_wanted_;
  const Ring& ring_;
};

}  // namespace

std::vector<std::span<std::byte>> planes_of(const Ring& ring, Range range) {
  const RowShape& shape = ring.shape();
  std::vector<std::span<std::byte>> planes;
  const auto add = [&](auto* first, std::int64_t words) {
    if (words > 0)
      planes.push_back(std::as_writable_bytes(std::span(first, range.states() * words)));
  };
  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    add(ring.at(output, range.first).values, shape.doubles(output));
  }
  add(ring.at(0, range.first).extras, shape.has_powers() ? 1 : 0);
  add(ring.parameters(range.first), shape.parameters);
  return planes;
}

std::int64_t plane_count(const RowShape& shape) {
  std::int64_t count = (shape.has_powers() ? 1 : 0) + (shape.parameters > 0 ? 1 : 0);
  for (std::size_t output = 0; output < shape.parts.size(); ++output)
    count += shape.doubles(output) > 0 ? 1 : 0;
  return count;
}

bool has_extras(const Ring& ring, Range range) {
  const RowShape& shape = ring.shape();
  bool any = false;
  for (std::size_t output = 0; output < shape.parts.size() && shape.folded && !any; ++output) {
    each_marked(shape.parts[output].op, ring.at(output, range.first).values, range.states(),
                [&](std::int64_t) { any = true; });
  }
  return any;
}

void write_body(const Ring& ring, Range range, Bytes& frame) {
  const RowShape& shape = ring.shape();
  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    const Partials plane = ring.at(output, range.first);
    append(frame, plane.values, range.states() * shape.doubles(output));
    if (shape.folded) {
      const Op op = shape.parts[output].op;
      each_marked(op, plane.values, range.states(), [&](std::int64_t index) {
        append(frame, plane.extras + index * extra_words(op), extra_words(op));
      });
    } else if (plane.extras != nullptr) {
      append(frame, plane.extras, range.states());
    }
  }
  append(frame, ring.parameters(range.first), range.states() * shape.parameters);
}

void read_body(std::span<const std::uint8_t> body, Range range, std::int64_t first_wanted,
               const Ring& ring) {
  BodyReader(body, range, first_wanted, ring).read();
}

}  // namespace prodstream::detail
