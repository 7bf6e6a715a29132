#include "models/table/sample.hpp"

#include <map>

namespace prodstream::detail::table {

Cell::Cell(Field field) : text(trim(field.text)), quoted(field.quoted) {
  int quotes = 0;
  if (quoted) std::erase_if(text, [&](char c) { return c == '"' && ++quotes % 2 == 0; });
  // In "1," and ",5" the comma is more likely a separator.
  const bool number = read_number(text) && !text.starts_with(',') && !text.ends_with(',');
  grouped = !number && !group_mark(text).empty();
  kind = number || grouped ? Kind::number : is_word(text) ? Kind::word : Kind::other;
  if (text.empty()) kind = Kind::empty;
}

bool Row::holds_units() const {
  const auto bracketed = [](auto& cell) { return cell.text[0] == '(' || cell.text[0] == '['; };
  return std::ranges::count_if(cells, bracketed) + count(Kind::empty) == cells.size();
}

Sample::Sample(const Source& source, Dialect guess) : dialect(std::move(guess)) {
  read(source);
  // A row votes with its share of numbers, so that prose has little say.
  std::map<std::size_t, double> votes;
  for (const Row& row : rows) {
    if (row.line < dialect.aligned_from) continue;
    const double share = double(row.count(Kind::number)) / double(row.filled);
    votes[row.cells.size()] += share + (row.filled > 1 ? 0.01 : 0);
    if (share > 0 && votes[row.cells.size()] > votes[fields]) fields = row.cells.size();
  }
  std::vector<int> numbers(fields);
  std::vector<int> words(fields);
  for (const Row& row : rows) {
    if (!is_typical(row)) continue;
    numeric.resize(std::max(numeric.size(), row.filled));
    for (std::size_t i = 0; i < row.filled; ++i) {
      numbers[i] += row.kind(i) == Kind::number;
      words[i] += row.kind(i) == Kind::word;
      numeric[i] = numbers[i] >= std::max(1, words[i]);
    }
  }
}

void Sample::read(const Source& source) {
  constexpr std::size_t most_rows = 1000;
  constexpr std::size_t most_bytes = 8 << 20;
  TextFile file(source);
  RecordReader reader(file, source, dialect, start);
  bool numbers_seen = false;
  std::size_t note_bytes = 0;
  for (std::size_t bytes = 0; rows.size() < most_rows && bytes < most_bytes;) {
    const Record* record = reader.next();
    if (record == nullptr) break;
    Row row{record->line,     std::string(record->text),
            record->indent,   std::vector<Cell>(record->fields.begin(), record->fields.end()),
            record->filled,   record->marks > 0,
            reader.position()};
    const std::size_t size = sizeof(Row) + row.text.size() + row.cells.size() * sizeof(Cell);
    const bool rule = is_rule(row.text);
    const bool left_out = row.line <= source.header || row.line < source.first_line;
    if (left_out || (rule && rows.empty())) start = row.end;
    if (left_out || row.comment) {
      const bool note = !numbers_seen && row.count(Kind::word) > 0;
      const bool units = above && row.holds_units() && row.filled == above->filled;
      const bool names = note && row.count(Kind::number) == 0 && !units;
      if (source.header < 0 ? names : row.line == source.header) above = row;
      if (!note) continue;
      if (note_bytes > most_bytes / 2) notes.clear();
      note_bytes = size + (notes.empty() ? 0 : note_bytes);
      notes.push_back(std::move(row));
    } else if (!rule && row.filled > 0) {
      numbers_seen |= row.count(Kind::number) > 0;
      bytes += size;
      rows.push_back(std::move(row));
    } else if (!rows.empty()) {
      rows.back().set_off = true;
      if (rule) rows.back().end = row.end;
    }
  }
}

std::size_t Sample::over_numbers(const Row& row, Kind kind, int shift) const {
  std::size_t count = 0;
  for (std::size_t i = std::max(shift, 0); i < std::min(numeric.size(), row.filled + shift); ++i) {
    count += numeric[i] && row.kind(i - shift) == kind;
  }
  return count;
}

}  // namespace prodstream::detail::table
