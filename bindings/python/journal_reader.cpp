// The journal and a grid's points, for prodstream.load. prodstream/_scan/journal.py declares these.

#include <fcntl.h>

#include <algorithm>

#include "aggregator/store/journal.hpp"
#include "bindings/c/boundary.hpp"

using namespace prodstream;
using namespace prodstream::detail;

struct prodstream_python_journal {
  explicit prodstream_python_journal(const char* path) : file(path, O_RDONLY), journal(file) {
    journal.recover();
    description = describe(journal.description());
  }

  File file;
  Journal journal;
  std::string description;
};

extern "C" {

/// It takes no lock, and sees the states that were there when it opened.
PRODSTREAM_API prodstream_status prodstream_python_journal_open(const char* path,
                                                                prodstream_python_journal** out) {
  return c::guarded([&] { *out = new prodstream_python_journal(path); });
}

PRODSTREAM_API void prodstream_python_journal_free(prodstream_python_journal* reader) {
  delete reader;
}

PRODSTREAM_API const char* prodstream_python_journal_description(
    const prodstream_python_journal* reader) {
  return reader->description.c_str();
}

/// Its Relation to the result with that description, or to none.
PRODSTREAM_API prodstream_status prodstream_python_journal_relation(
    const prodstream_python_journal* reader, const char* results, int* out) {
  return c::guarded([&] {
    const auto other =
        results != nullptr ? std::optional(parse_description(results)) : std::nullopt;
    *out = static_cast<int>(relation(reader->journal.description(), other));
  });
}

/// Writes all of a stream's stored states, output by output and parameter by parameter.
PRODSTREAM_API prodstream_status
prodstream_python_journal_read(const prodstream_python_journal* reader, std::int64_t stream,
                               Result* results, double* parameters) {
  return c::guarded([&] {
    const StoredStream& stored = reader->journal.streams().at(stream);
    const std::int64_t count = std::ssize(stored.info.parameter_names);
    std::vector<double> scratch;
    reader->journal.read(stream, 0, stored.stored_states, [&](const Chunk& chunk) {
      const auto start = [&](std::int64_t row) {
        return row * stored.stored_states + chunk.first_state;
      };
      for (std::int64_t output = 0; output < stored.info.output_count(); ++output) {
        std::ranges::copy(chunk.output(output), results + start(output));
      }
      const std::span values = parameters_of(stored.info, chunk, scratch);
      for (std::int64_t index = 0; index < count; ++index) {
        for (std::int64_t state = 0; state < chunk.states; ++state) {
          parameters[start(index) + state] = values[state * count + index];
        }
      }
    });
  });
}

PRODSTREAM_API prodstream_status prodstream_python_axis_points(double low, double high,
                                                               std::int64_t count, int logarithmic,
                                                               double* out) {
  return c::guarded([&] {
    const Axis axis{low, high, count, logarithmic != 0};
    validate({.name = "grid", .states = count, .parameter_names = {"axis"}, .grid = {axis}});
    grid_column({&axis, 1}, 0, 0, c::array(out, count, "out"));
  });
}
}
