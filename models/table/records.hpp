#pragma once

#include <algorithm>
#include <span>

#include "models/table/text.hpp"
#include "models/table/text_file.hpp"

namespace prodstream::detail::table {

/// Where a record starts. Lines count from 1.
struct Position {
  std::uint64_t offset = 0;
  std::int64_t line = 1;
};

/// The places on a line that a column takes up, counted in characters from 0.
struct Span {
  std::size_t begin, end;
};

/// How lines divide into fields.
struct Dialect {
  Separator separator = Separator::unknown;
  /// Where the columns line up. Between `blanks` these serve only for rows of another width.
  std::vector<Span> spans;
  std::int64_t aligned_from = 0;  ///< The first line that they hold for.

  [[nodiscard]] bool is_spaced() const {
    using enum Separator;
    return separator == blanks || separator == gaps || separator == aligned;
  }
};

struct Field {
  std::string_view text;  ///< Inside any quotes; quotes within are still doubled.
  bool quoted;
};

/// A line, or several if a quoted field has line breaks.
struct Record {
  std::int64_t line = 0;
  std::string_view text;  ///< Without its indent, its comment marks and its last line break.
  std::size_t indent = 0;
  std::vector<Field> fields;
  std::size_t filled = 0;   ///< The count of fields up to the last one that holds something.
  std::size_t marks = 0;    ///< How often the comment mark stands at its start.
  bool open_quote = false;  ///< A quote that nothing closes was taken as plain text.
  bool has_blanks = false;  ///< It is aligned, and only that shows which of its cells are empty.
};

/// Splits a file into records, one window at a time. The arguments must outlive it.
class RecordReader {
 public:
  RecordReader(TextFile& file, const Source& source, const Dialect& dialect, Position start);

  /// The next record, valid until the next call; null after the last.
  const Record* next();

  /// Where the next record starts.
  [[nodiscard]] Position position() const { return position_; }
  [[nodiscard]] char comment_start() const { return comment_[0]; }

  /// The bytes from there on that are in memory. A '\n' follows them.
  [[nodiscard]] std::string_view ahead() const { return {next_, end_}; }

  /// Moves to `p` in ahead(), which is `lines` further on.
  void advance(const char* p, std::int64_t lines);

 private:
  /// These return the end of what they took, which is `end_` if more of the file may change it.
  const char* split(const char* p);
  const char* take_field(const char* p);

  [[nodiscard]] bool starts_comment(const char* p) const;
  [[nodiscard]] const char* skip_padding(const char* p) const;
  [[nodiscard]] const char* end_of_field(const char* p) const;
  [[nodiscard]] bool is_lone(const char* quote) const;
  void move_window();

  TextFile& file_;
  const Source& source_;
  const Dialect& dialect_;
  std::string comment_;
  Position position_;
  Position after_row_;  ///< Where the present run of comments and empty lines started.
  Record record_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;  ///< Points at an added '\n', which stops every search.
};

}  // namespace prodstream::detail::table
