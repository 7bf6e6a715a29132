#pragma once

#include "models/table/records.hpp"

namespace prodstream::detail::table {

struct Column {
  std::string name;  ///< "1", "2", ... without a header; empty for a blank heading.
  bool numeric;      ///< Whether the first rows hold numbers, as opposed to text or nothing.
  bool lacks_exponents = false;  ///< Some of those numbers have none.
};

/// A reason to refuse the header, and the way of choosing a column that overcomes it.
struct Ambiguity {
  std::string error;
  /// A chosen name shows which of two lines is the header. A number needs none that may be a title.
  enum { name, number } settled_by = name;
};

/// What the start of a file says about how to read the rest.
struct Layout {
  Dialect dialect;
  std::int64_t header_line = 0;
  Position start;  ///< Of the data, and of any comments among it.
  std::vector<Column> columns;
  char proven_mark = 0;       ///< The first rows' decimal mark, if it cannot separate thousands.
  bool wordy_labels = false;  ///< The first column holds text, none of which starts with a digit.
  std::optional<Ambiguity> ambiguity;

  [[nodiscard]] bool has_header() const { return header_line > 0; }
  [[nodiscard]] bool header_is_comment() const { return header_line >= start.line; }

  /// `column 2 ("waiting")`.
  [[nodiscard]] std::string describe(std::size_t column) const;
};

/// Tries each separator on the first rows. Fails if there is no table or it is ambiguous.
Layout find_layout(const Source& source);

}  // namespace prodstream::detail::table
