// Where columns line up, a cell may be blank or hold spaces. Places count characters, not bytes.

#include "models/table/alignment.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace prodstream::detail::table {
namespace {

bool starts_character(char c) { return (c & 0xc0) != 0x80; }

/// A stretch of the line that the rows use, between places where all of them have a space.
struct Part {
  Span span{};
  std::size_t rows = 0;  ///< The most that have a character in one place.
  bool has_digit = false, has_heading = false;
  bool flush_left = false, flush_right = false;  ///< The heading reaches that end.
};

/// No parts if the rows are not padded: cells of equal length line up without that.
std::vector<Part> parts_of(std::span<const Row> data, const Row* header) {
  std::vector<Part> places;
  std::set<std::size_t> paddings;
  const auto add = [&](const Row& row) {
    std::size_t place = row.indent;
    std::size_t padding = row.indent;
    for (const char c : row.text) {
      if (!starts_character(c)) continue;
      places.resize(std::max(places.size(), place + 1));
      Part& here = places[place++];
      if (c == ' ') {
        ++padding;
        continue;
      }
      if (padding > 0) paddings.insert(std::exchange(padding, 0));
      here.has_heading |= &row == header;
      here.rows += &row != header;
      here.has_digit |= is_digit(c);
    }
    return row.text.find('\t') == row.text.npos;
  };
  if (!std::ranges::all_of(data, add) || (header && !add(*header)) || paddings.size() < 2)
    return {};
  std::vector<Part> parts;
  for (std::size_t at = 0; at < places.size(); ++at) {
    const Part& here = places[at];
    if (here.rows == 0 && !here.has_heading) continue;
    if (parts.empty() || parts.back().span.end < at)
      parts.push_back({.span = {at, at}, .flush_left = here.has_heading});
    Part& part = parts.back();
    part = {{part.span.begin, at + 1},
            std::max(part.rows, here.rows),
            part.has_digit || here.has_digit,
            part.has_heading || here.has_heading,
            part.flush_left,
            here.has_heading};
  }
  return parts;
}

/// A single space may also stand inside a label or a name. So a part that is no column by itself
/// joins one that is a single space away. No spans if a column is left without a heading.
std::vector<Span> spans_of(std::span<const Row> data, const Row* header) {
  const std::vector<Part> parts = parts_of(data, header);
  const auto touches_next = [&](std::size_t i) {
    return i + 1 < parts.size() && parts[i].span.end + 1 == parts[i + 1].span.begin;
  };
  const auto is_column = [&](std::size_t i) {
    const bool full = parts[i].rows == data.size();
    if (header == nullptr) return parts[i].has_digit || full;
    return parts[i].rows > 0 && parts[i].has_heading;
  };
  std::vector<Span> spans;
  for (std::size_t first = 0, last = 0; first < parts.size(); first = ++last) {
    while (!is_column(last) && touches_next(last)) ++last;
    // Row names have no heading.
    const bool row_names = first == 0 && !parts[0].has_heading && parts[0].rows == data.size();
    if (row_names) last = 0;
    if (header && !parts[last].has_heading && !row_names) return {};
    std::size_t next = last + 1;
    while (touches_next(next - 1) && !is_column(next)) ++next;
    // Between two columns, the loose parts go with the one whose heading leaves room for them.
    const bool go_right = touches_next(next - 1) &&
                          (parts[next].flush_right || header == nullptr) &&
                          (!parts[last].flush_left || parts[last].flush_right);
    if (!go_right) last = next - 1;
    spans.push_back({parts[first].span.begin, parts[last].span.end});
  }
  return spans.size() <= limits::columns ? spans : std::vector<Span>();
}

}  // namespace

Dialect find_alignment(const Source& source, const Sample& words) {
  // The rows are the run of lines with numbers that the middle of the sample lies in.
  const auto is_prose = [](const Row& row) { return row.count(Kind::number) == 0; };
  const std::span rows(words.rows);
  const auto middle = std::find_if_not(rows.begin() + std::ssize(rows) / 2, rows.end(), is_prose);
  if (middle == rows.end()) return {};
  auto first = std::find_if(std::reverse_iterator(middle), rows.rend(), is_prose).base();
  const auto is_title = [&](const Row& row) {
    return (row.set_off && !middle->set_off) ||
           (row.kind(0) == Kind::word && middle->kind(0) == Kind::number &&
            row.indent <= middle->indent);
  };
  if (first == rows.begin() && !source.says_where())
    first = std::find_if_not(first, middle, is_title);
  const std::span data(first, std::find_if(middle, rows.end(), is_prose));
  // Above a row of words within the table there are more rows, and no preamble.
  const auto is_data = [&](const Row& row) {
    return words.is_typical(row) && words.over_numbers(row, Kind::word) == 0;
  };
  if (std::any_of(rows.begin(), first, is_data)) return {};

  const Row* header = words.above && source.says_where() ? &*words.above : nullptr;
  for (const Row& row : std::span(rows.begin(), first)) header = row.holds_units() ? header : &row;
  if (header != nullptr && !header->comment) {
    if (auto spans = spans_of(data, header); spans.size() > 1)
      return {Separator::aligned, std::move(spans), header->line};
  }
  return {Separator::aligned, spans_of(data, nullptr), first->line};
}

void align(Record& record, std::span<const Span> spans) {
  std::vector<Field> cells(spans.size(), {record.text.substr(0, 0), false});
  const char* counted = record.text.begin();
  std::size_t place = record.indent;
  const auto place_of = [&](const char* p) {
    return place += std::count_if(std::exchange(counted, p), p, starts_character);
  };
  std::size_t column = 0;
  bool has_number = false;
  bool after_number = false;
  for (const Field& field : record.fields) {
    const std::size_t last_end = place;
    const std::size_t begin = place_of(field.text.begin() - field.quoted);
    const std::size_t end = place_of(field.text.end() + field.quoted);
    std::size_t under = column;
    while (under < spans.size() && spans[under].end <= begin) ++under;
    if (under + 1 < spans.size() && spans[under + 1].begin < end) return;
    if (under < spans.size() && spans[under].begin < end) {
      column = under;
    } else if (cells[column].text.empty() || begin != last_end + 1) {
      return;  // Only the rest of a long label may stand between the columns.
    }
    const bool number = read_number(field.text).has_value();
    Field& cell = cells[column];
    if (!cell.text.empty() && number && after_number) return;
    cell = cell.text.empty() ? field : Field{{cell.text.begin(), field.text.end()}, false};
    has_number |= number;
    after_number = number;
  }
  const bool blanks = std::any_of(cells.begin() + 1, cells.end(), [](const Field& cell) {
    return cell.text.empty() && !cell.quoted;
  });
  if (blanks && !has_number) return;  // Prose, and no header, since that names every column.
  record.fields = std::move(cells);
  record.has_blanks = blanks;
}

}  // namespace prodstream::detail::table
