// A line that starts with '#' is skipped, unless that could lose a row or mix up the columns.

#include "models/table/cells.hpp"

namespace prodstream::detail::table {
namespace {

bool is_number(const Field& field) { return read_number(field.text).has_value(); }

}  // namespace

void CellReader::check_comment(const Record& comment) {
  if (rows_.count > 0 && renames_columns(comment)) {
    source_.refuse(comment.line,
                   "{} seems to name the columns otherwise than line {}. Read one part of the "
                   "file with --header LINE and --lines FIRST:LAST, or reword the comment.",
                   shown(comment.text), layout_.header_line);
  }
  if (!source_.comment.empty()) return;
  const std::string_view first = comment.fields[0].text;
  const bool joined = !first.empty() && first.data() == comment.text.data();
  // A row that was commented out has a label like the others, once its mark is taken off.
  const bool colour = first.size() == 6 && std::ranges::all_of(first, ::isxdigit);
  const bool label = joined && !layout_.columns[0].numeric && is_whole_row(comment.text) &&
                     (layout_.wordy_labels ? is_digit(first[0]) || colour : !!parse_number(first));
  // A spreadsheet fills a cell that is too narrow with the mark.
  const bool narrow =
      !joined && comment.marks >= 3 && comment.marks < 20 && comment.filled + 1 == width() &&
      (width() == 1 ? rows_.count > 0 || (layout_.has_header() && !layout_.header_is_comment())
                    : std::ranges::any_of(comment.fields, is_number));
  if (label || narrow) {
    source_.refuse(comment.line,
                   "{} could be a cell, or start a comment. Say --comment none if it is a cell, "
                   "or else --comment '#'.",
                   shown(std::string(comment.marks, '#').append(label ? first : "")));
  }
}

/// Whether it is the header of a second table, in which a used column is elsewhere or absent.
bool CellReader::renames_columns(const Record& comment) {
  // Most comments among the rows are rows themselves.
  if (!layout_.has_header() || comment.filled == 0 || is_number(comment.fields[0])) return false;
  const auto& fields = comment.fields;
  std::vector<std::string> words;
  if (fields.size() == 1) {
    words = split_at(folded(comment.text), " ");
  } else if (fields.size() == width()) {
    for (const Field& field : fields) words.push_back(folded(field.text));
  }
  if (words.size() != width()) return false;
  if (names_.empty()) {
    for (const Column& column : layout_.columns) names_.insert(folded(column.name));
  }
  const std::size_t known =
      std::ranges::count_if(words, [&](auto& w) { return names_.contains(w); });
  return (known == width() || (known > 0 && layout_.header_is_comment())) &&
         std::ranges::any_of(used_, [&](std::size_t column) {
           return words[column] != folded(layout_.columns[column].name);
         });
}

}  // namespace prodstream::detail::table
