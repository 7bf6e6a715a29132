#include "models/table/cells.hpp"

#include <fmt/ranges.h>

#include <utility>

namespace prodstream::detail::table {
namespace {

constexpr const char* gap_reason = "row with a gap";

}  // namespace

CellReader::CellReader(TextFile& file, const Source& source, const Layout& layout,
                       std::span<const std::size_t> used, Position start)
    : source_(source),
      layout_(layout),
      used_(used),
      records_(file, source, layout.dialect, start),
      slots_(used.size(), {.proven = source.decimal != 0}),
      slot_of_(layout.columns.size(), -1),
      plain_(!layout.dialect.is_spaced() || layout.dialect.separator == Separator::blanks),
      expected_mark_(layout.dialect.separator == Separator::semicolon ? ',' : '.') {
  for (int slot = 0; const std::size_t column : used)
    plain_ &= std::exchange(slot_of_[column], slot++) < 0;
  if (layout.proven_mark != 0) expected_mark_ = layout.proven_mark;
  mark_ = source.decimal != 0 ? source.decimal : expected_mark_;
}

const Record* CellReader::read_row(double* out) {
  while (const Record* row = records_.next()) {
    if (row->line == layout_.header_line) continue;
    const char* reason = reason_to_skip(*row);
    (reason != nullptr ? skipped_[reason] : rows_).add(row->line, row->line);
    if (reason != nullptr) continue;
    for (std::size_t slot = 0; slot < used_.size(); ++slot) {
      out[slot] = convert(slot, row->line, row->fields[used_[slot]].text);
    }
    return row;
  }
  return nullptr;
}

const char* CellReader::reason_to_skip(const Record& row) {
  if (row.marks > 0) {
    check_comment(row);
    return "comment";
  }
  if (row.filled == 0) return "empty line";
  // Shorter strokes, and those in a single column, may stand for gaps.
  const bool long_stroke =
      row.text.find("----") != row.text.npos || row.text.find("===") != row.text.npos;
  if (long_stroke && width() > 1 && is_rule(row.text)) return "rule";
  if (source_.totals != OnTotal::keep && is_total(row)) return "total";
  if (row.open_quote)
    source_.refuse(row.line, "a quote opens a field, and is not closed within 1 MiB.");
  const std::int64_t last = records_.position().line - 1;
  if (last > row.line && is_whole_row(row.text.substr(0, row.text.find_first_of("\r\n"))) &&
      is_whole_row(row.text.substr(row.text.find_last_of("\r\n") + 1))) {
    source_.refuse(row.line, "quotes join this line and line {}, but each looks like a row.", last);
  }
  if (!fits(row)) {
    const std::size_t count = row.has_blanks ? row.filled : row.fields.size();
    source_.refuse(
        row.line,
        "the row that starts with {} has {} field{}, but the table has {}. Mend it, start it with "
        "#, or say where the table is with --header LINE and --lines FIRST:LAST.",
        shown(row.fields[0].text), count, count == 1 ? "" : "s", width());
  }
  bool has_gap = false;
  for (std::size_t slot = 0; source_.drop_gaps && slot < used_.size(); ++slot) {
    if (!is_gap(row.fields[used_[slot]].text)) continue;
    ++slots_[slot].gaps;
    has_gap = true;
  }
  return has_gap ? gap_reason : nullptr;
}

bool CellReader::fits(const Record& row) const {
  if (row.filled > width() || row.fields.size() < width()) return false;
  // A note under an aligned table may line up by chance.
  for (std::size_t column = 0; row.has_blanks && row.filled < width() && column < row.filled;
       ++column) {
    if (layout_.columns[column].numeric && is_word(trim(row.fields[column].text))) return false;
  }
  return true;
}

/// Whether `line` would be a row of the table, if quotes meant nothing.
bool CellReader::is_whole_row(std::string_view line) const {
  const bool spaced = layout_.dialect.is_spaced();
  auto cells =
      split_at(line, spaced ? " \t" : std::string{static_cast<char>(layout_.dialect.separator)});
  if (spaced) std::erase(cells, "");
  // A label may hold the separator, so a cell is looked for from both ends.
  return cells.size() >= width() && std::ranges::any_of(used_, [&](std::size_t column) {
           return read_number(cells[column]) || read_number(cells[column + cells.size() - width()]);
         });
}

std::string CellReader::finish() const {
  std::vector<std::string> counts;
  for (std::size_t slot = 0; slot < used_.size(); ++slot) {
    if (slots_[slot].gaps > 0)
      counts.push_back(fmt::format("{} in {}", slots_[slot].gaps, layout_.describe(used_[slot])));
  }
  const std::string gaps = fmt::format("{:.1000}", fmt::to_string(fmt::join(counts, ", ")));
  if (rows_.count == 0)
    fail("{} has no rows left once those with gaps are dropped: {}.", source_.name, gaps);
  check_marks();
  if (source_.totals != OnTotal::keep) check_ends_for_totals();
  std::string report =
      fmt::format("{} rows on lines {} to {}", rows_.count, rows_.first, rows_.last);
  for (const auto& [reason, lines] : skipped_) {
    const std::string more = lines.count > 1 ? fmt::format(" and {} more", lines.count - 1) : "";
    report += fmt::format("; skipped: {} (line {}{})", reason, lines.first, more);
  }
  if (counts.empty()) return report;
  const std::int64_t dropped = skipped_.at(gap_reason).count;
  return fmt::format("{}; dropped {} of {} rows for their gaps: {}", report, dropped,
                     dropped + rows_.count, gaps);
}

std::string CellReader::describe(std::size_t slot, std::int64_t line, std::string_view text) const {
  return fmt::format("{}, line {}, {}: {}", source_.name, line, layout_.describe(used_[slot]),
                     shown(trim(text)));
}

std::string CellReader::describe_ahead(std::size_t index) {
  std::vector<double> values(used_.size());
  const Record* row = nullptr;
  for (std::size_t i = 0; i <= index / used_.size(); ++i) row = read_row(values.data());
  const std::size_t slot = index % used_.size();
  return row != nullptr ? describe(slot, row->line, row->fields[used_[slot]].text) : source_.name;
}

}  // namespace prodstream::detail::table
