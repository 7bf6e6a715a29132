// Numbers can head columns too: years, pandas' 0, 1, 2, or a title such as "Run 12".

#include <cmath>

#include "models/table/sample.hpp"

namespace prodstream::detail::table {
namespace {

double value_of(const Row& row, std::size_t column) {
  const auto number = column < row.filled ? read_number(row.cells[column].text) : std::nullopt;
  return number ? number->value : NAN;
}

/// How the first row's numbers compare with those below them. Each flag holds for all columns.
struct Contrast {
  std::vector<std::size_t> columns;
  bool whole = true;       ///< It is written with digits and nothing else.
  bool only_whole = true;  ///< And the others have decimals.
  bool only_year = true;
  bool odd = true;  ///< It is the only whole one, or it lies far from the others.
  bool only_quoted = true;

  void add(const Row& first, std::span<const Row> rest, std::size_t column) {
    const double value = value_of(first, column);
    const bool digits = std::ranges::all_of(first.cells[column].text, is_digit);
    bool alone = digits;
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    only_quoted &= first.cells[column].quoted && digits;
    for (const Row& row : rest) {
      if (row.kind(column) != Kind::number) continue;
      alone &= row.cells[column].text.find_first_of(".,") != std::string::npos;
      only_quoted &= !row.cells[column].quoted;
      low = std::fmin(low, value_of(row, column));
      high = std::fmax(high, value_of(row, column));
    }
    columns.push_back(column);
    whole &= digits;
    only_whole &= alone;
    only_year &= digits && value >= 1800 && value <= 2100 && (high < 1500 || low > 2500 || alone);
    odd &= alone || (high > low && std::max(low - value, value - high) > 3 * (high - low));
  }

  /// The step in which the row's numbers rise, or 0 if there is no one step.
  [[nodiscard]] double step(const Row& row) const {
    const auto rise = [&](std::size_t i) {
      return value_of(row, columns[i]) - value_of(row, columns[i - 1]);
    };
    std::size_t i = 1;
    while (i < columns.size() && rise(i) > 0 && rise(i) == rise(1)) ++i;
    return i > 1 && i == columns.size() ? rise(1) : 0;
  }
};

}  // namespace

bool first_row_stands_out(const Sample& sample, const Header& header) {
  const Row& first = sample.rows[header.first_row];
  const auto rest = std::span(sample.rows).subspan(header.first_row + 1);
  Contrast contrast;
  for (std::size_t i = 0; i < sample.numeric.size(); ++i) {
    if (sample.numeric[i] && first.kind(i) == Kind::number) contrast.add(first, rest, i);
  }
  if (contrast.columns.empty() || rest.empty() || !sample.is_typical(first)) return false;
  const std::size_t columns = contrast.columns.size();
  const double lead = value_of(first, contrast.columns[0]);
  const double step = contrast.whole ? contrast.step(first) : 0;
  const bool named = header.row != nullptr && (!header.row->comment || columns > 1);
  if (named) return step > 0 && contrast.only_year;
  if (sample.over_numbers(first, Kind::word) > 0) return true;
  if (contrast.only_year || contrast.only_quoted) return true;

  // An even series, such as 0, 1 or 400, 410, 420, where the next row has none.
  const bool telling = columns > 2 || (lead >= 1800 && lead <= 2100 && step <= 10);
  if (step > 0 && ((lead == 0 && step == 1) || (telling && contrast.step(rest[0]) == 0)))
    return true;
  if (rest.size() < 2 || (columns > 1 && lead == value_of(first, contrast.columns[1])))
    return false;
  // An empty line sets it off, or its label is of another kind.
  if (first.set_off && !rest[0].set_off && !rest[1].set_off) return true;
  if (std::ranges::none_of(rest, [&](auto& row) { return row.kind(0) == first.kind(0); }))
    return !sample.numeric[0] || !is_gap(first.cells[0].text);
  // A count of the rows, pandas' heading of one column, or too much of a coincidence.
  const auto rows = static_cast<double>(rest.size());
  if (contrast.only_whole && (lead == rows || (lead == 0 && sample.fields == 1))) return true;
  return rows > 2 && std::pow(rows + 1, columns) >= 16 &&
         (columns > 1 ? contrast.odd : contrast.only_whole);
}

}  // namespace prodstream::detail::table
