#pragma once

#include <map>
#include <set>

#include "models/table/layout.hpp"

namespace prodstream::detail::table {

/// Turns the rows of a file into the numbers of the used columns. The arguments must outlive it.
class CellReader {
 public:
  CellReader(TextFile& file, const Source& source, const Layout& layout,
             std::span<const std::size_t> used, Position start);

  /// Reads `count` rows into `out`, or fewer at the end of the file, and returns how many.
  std::size_t read(std::size_t count, std::span<double> out);
  [[nodiscard]] Position position() const { return records_.position(); }

  /// After the last row: fails if the table as a whole is ambiguous, and else says what was read.
  [[nodiscard]] std::string finish() const;

  /// Describes the cell that the next read() would put at `index`.
  std::string describe_ahead(std::size_t index);

 private:
  /// What is known of a used column.
  struct Slot {
    bool proven = false;  ///< A cell's decimal mark cannot separate thousands.
    bool whole = false;   ///< A cell has no mark.
    bool padded = false;  ///< A cell is like "2.500", which a format that writes "800" avoids.
    std::string marked;   ///< The first cell with a mark, described.
    std::int64_t gaps = 0;
    double first = 0, last = 0, sum = 0, squares = 0;
  };
  struct Lines {
    std::int64_t count = 0, first = 0, last = 0;
    void add(std::int64_t from, std::int64_t to) {
      if (count == 0) first = from;
      count += to - from + 1;
      last = to;
    }
  };

  /// The fast path, which splits and converts in one pass. It stops before any line that is
  /// unusual or wrong, and leaves that to read_row(), whose results it must equal.
  template <bool spaced>
  std::size_t read_plain_rows(std::size_t count, double* out);
  void note_mark(std::size_t slot, std::int64_t line, std::string_view text);
  const Record* read_row(double* out);
  const char* reason_to_skip(const Record& row);  ///< Null for data. Fails if it is not clear.
  [[nodiscard]] std::size_t width() const { return slot_of_.size(); }
  [[nodiscard]] bool fits(const Record& row) const;
  [[nodiscard]] bool is_whole_row(std::string_view line) const;
  [[nodiscard]] std::string describe(std::size_t slot, std::int64_t line,
                                     std::string_view text) const;

  // comments.cpp
  void check_comment(const Record& comment);
  [[nodiscard]] bool renames_columns(const Record& comment);

  // numbers.cpp
  double convert(std::size_t slot, std::int64_t line, std::string_view text);
  void check_marks() const;

  // totals.cpp
  enum class Label { plain, maybe_summary, summary };  ///< "Total" is one, and "Average" may be.
  static Label label_of(std::string_view text, std::size_t column);
  bool is_total(const Record& row);
  void check_ends_for_totals() const;

  const Source& source_;
  const Layout& layout_;
  std::span<const std::size_t> used_;
  RecordReader records_;
  std::vector<Slot> slots_;
  std::vector<int> slot_of_;  ///< For each column its place in `used_`, or -1.
  bool plain_;                ///< Whether the fast path applies.
  char expected_mark_, mark_;
  Lines rows_;
  std::set<std::string> names_;           ///< Folded, once a comment is compared with them.
  std::set<std::string> summary_labels_;  ///< Those met that may be a summary's.
  std::int64_t first_summary_ = 0;        ///< The line of the first.
  std::map<std::string_view, Lines> skipped_;
};

}  // namespace prodstream::detail::table
