#pragma once

#include <optional>

#include "models/table/records.hpp"

namespace prodstream::detail::table {

enum class Kind { empty, number, word, other };

struct Cell {
  explicit Cell(Field field);
  bool operator==(const Cell&) const = default;

  std::string text;  ///< Trimmed and unquoted.
  bool quoted;
  Kind kind;
  bool grouped;  ///< It is a number only if it has thousands separators.
};

struct Row {
  std::int64_t line = 0;
  std::string text;
  std::size_t indent = 0;
  std::vector<Cell> cells;
  std::size_t filled = 0;
  bool comment = false;
  Position end;          ///< Where the next line starts, past any rule such as "-----".
  bool set_off = false;  ///< A rule or an empty line follows it.

  [[nodiscard]] Kind kind(std::size_t i) const { return i < filled ? cells[i].kind : Kind::empty; }
  [[nodiscard]] std::size_t count(Kind k) const {
    return std::ranges::count(cells, k, &Cell::kind);
  }
  /// Whether all that it has is in brackets.
  [[nodiscard]] bool holds_units() const;
};

/// The first rows of a file under one guess at its dialect, title and header included.
struct Sample {
  Sample(const Source& source, Dialect guess);

  [[nodiscard]] bool is_typical(const Row& row) const {
    return row.cells.size() == fields && row.count(Kind::number) > 0 &&
           row.line >= dialect.aligned_from;
  }
  /// How many numeric columns have this kind of cell, if `row` starts `shift` columns in.
  [[nodiscard]] std::size_t over_numbers(const Row& row, Kind kind, int shift = 0) const;

  Dialect dialect;
  Position start;  ///< Past the lines that the options leave out.
  std::vector<Row> rows;
  /// The line that --header names; else the last without a number, of those left out or commented.
  std::optional<Row> above;
  std::vector<Row> notes;     ///< The last of the comments and left-out lines that have words.
  std::size_t fields = 0;     ///< The usual field count of the rows with numbers.
  std::vector<bool> numeric;  ///< For each column that a typical row fills.

 private:
  void read(const Source& source);
};

/// How the top of a sample divides into title, header and data.
struct Header {
  const Row* row = nullptr;
  std::vector<std::string> names;  ///< One a column, or none without a header.
  std::size_t first_row = 0;       ///< The index of the first data row in the sample.
  const Row* rival = nullptr;      ///< Could be the header too, and `row` then units or bad data.
};

/// A row that may be data is never passed over: it is left for the scan to accept or refuse.
Header find_header(const Source& source, const Sample& sample);

/// Whether the lines around the header suggest that it is a title which happens to fit.
bool may_be_title(const Sample& sample, const Header& header);

/// Whether the first data row has numbers, but stands out as a heading or a title would.
bool first_row_stands_out(const Sample& sample, const Header& header);

}  // namespace prodstream::detail::table
