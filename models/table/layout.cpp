#include "models/table/layout.hpp"

#include <map>

#include "models/table/alignment.hpp"

namespace prodstream::detail::table {
namespace {

/// Whether another separator would cut a number out of `cell`, as from "5;2" or "1,".
bool is_torn(const Cell& cell, Separator separator) {
  const bool at_spaces = separator == Separator::gaps && cell.kind == Kind::other;
  return !cell.quoted && cell.kind != Kind::number &&
         std::ranges::any_of(split_at(cell.text, at_spaces ? ",;\t " : ",;\t"),
                             [](auto& part) { return !!read_number(part); });
}

/// How well a separator explains the first rows. The members are compared in this order.
struct Evidence {
  std::size_t typical = 0;  ///< Rows with numbers and the usual field count; at last, 1 if enough.
  bool whole = false;       ///< Most data rows have no torn cell.
  int header = 0;           ///< How well a header bears it out: 0 not at all, 1 a little, 2 well.
  bool regular = false;     ///< All data rows are typical.
  bool text_free = false;   ///< Most rows hold nothing but plain numbers.

  auto operator<=>(const Evidence&) const = default;
};

Evidence weigh(const Source& source, const Sample& sample) {
  if (sample.fields == 0) return {};
  const auto [row, names, first_row, rival] = find_header(source, sample);
  int support =
      row != nullptr && names.size() >= sample.numeric.size() && names.size() <= sample.fields;
  if (support > 0 && row->comment) {
    // Prose splits into fields as well, so only a list of plain names is evidence.
    support = row->filled > 1 &&
              std::ranges::none_of(names, [](auto& name) { return name.find(' ') != name.npos; });
  } else if (support > 0 && row->filled > 1 && names.size() <= row->cells.size()) {
    support = 2;
  }
  const auto data = std::span(sample.rows).subspan(first_row);
  const auto rows_with = [&](auto test) -> std::size_t {
    return std::ranges::count_if(data,
                                 [&](const Row& r) { return std::ranges::any_of(r.cells, test); });
  };
  const std::size_t typical =
      std::ranges::count_if(data, [&](auto& r) { return sample.is_typical(r); });
  const std::size_t torn =
      rows_with([&](auto& cell) { return is_torn(cell, sample.dialect.separator); });
  const std::size_t with_text =
      rows_with([](auto& cell) { return cell.kind > Kind::number || cell.grouped; });
  // Numbers that fill their columns stand one space apart, which rules gaps out at once.
  const std::size_t most_torn = sample.dialect.separator == Separator::gaps ? 0 : data.size() / 2;
  return {typical, torn <= most_torn, support, typical == data.size(),
          2 * with_text <= data.size()};
}

/// Reads the cells by their places on the line, where that explains the rows at least as well.
/// Counting words does not do: a name of two words and a label of two make the counts agree.
Sample aligned_if_better(const Source& source, Sample split) {
  if (source.separator != Separator::unknown && !split.dialect.is_spaced()) return split;
  const Dialect dialect = find_alignment(source, Sample(source, {Separator::blanks}));
  if (dialect.spans.size() < 2) return split;
  Sample placed(source, dialect);
  const Evidence before = weigh(source, split);
  const Evidence after = weigh(source, placed);
  if (!after.regular || !after.whole || placed.fields != dialect.spans.size() ||
      after.header < before.header + !split.dialect.is_spaced()) {
    return split;
  }
  // Without a header to bear it out, it must not renumber the columns of a regular table.
  if (after.header < 2 && before.regular && placed.fields != split.fields) return split;
  if (split.dialect.separator == Separator::blanks &&
      std::ranges::equal(split.rows, placed.rows, {}, &Row::cells, &Row::cells)) {
    placed.dialect.separator = Separator::blanks;  // It gives the same, and is read faster.
  }
  return placed;
}

/// Fails if a comma in the data can be a separator as well as a decimal mark.
void refuse_two_way_comma(const Source& source, std::int64_t first_line) {
  for (const Row& row : Sample(source, {Separator::blanks}).rows) {
    for (const Cell& cell : row.cells) {
      const auto number = cell.kind == Kind::number ? read_number(cell.text) : std::nullopt;
      if (row.line < first_line || cell.quoted || !number || number->mark != ',') continue;
      source.refuse(row.line,
                    "{} could be one number with a decimal comma, or two columns. Say "
                    "--decimal comma or --separator comma.",
                    shown(cell.text));
    }
  }
}

std::string unlike_the_rest(const Source& source, const Row& row) {
  return source.advice(
      "{0}, line {1}: {2} is unlike the rows below it. Say --header {1} if it names the columns, "
      "--lines {3}: if it is a title, or --lines {1}: if it is data.",
      source.name, row.line, shown(row.text), row.end.line);
}

std::optional<Ambiguity> ambiguity_of(const Source& source, const Sample& sample,
                                      const Header& header) {
  if (header.row == nullptr || source.header > 0) return std::nullopt;
  const Row& first = sample.rows[header.first_row];
  if (may_be_title(sample, header)) {
    return Ambiguity{
        source.advice("{0}, line {1}: {2} could be a title, or the header. Say --header "
                      "{1} if it names the columns, or else --header none and choose "
                      "them by number.",
                      source.name, header.row->line, shown(trim(header.row->text))),
        Ambiguity::number};
  }
  if (header.rival != nullptr &&
      sample.rows[header.first_row - 1].end.line == header.row->line + 1) {
    return Ambiguity{source.advice(
        "{0}, line {1}: {2} could be the header, or units or a bad row under line {3}. Say "
        "--header {1}, or --header {3} --lines {4}: to leave it out.",
        source.name, header.row->line, shown(header.row->text), header.rival->line,
        header.row->line + 1)};
  }
  if (!source.says_where() && sample.is_typical(first) &&
      sample.over_numbers(first, Kind::word) > 0)
    return Ambiguity{unlike_the_rest(source, first)};
  return std::nullopt;
}

Layout lay_out(const Source& source, const Sample& sample) {
  const Header header = find_header(source, sample);
  const auto data = std::span(sample.rows).subspan(header.first_row);
  if (!source.says_where() && first_row_stands_out(sample, header))
    throw Error(unlike_the_rest(source, data[0]));
  Layout layout{sample.dialect, header.row != nullptr ? header.row->line : 0,
                header.first_row > 0 ? sample.rows[header.first_row - 1].end : sample.start};
  layout.ambiguity = ambiguity_of(source, sample, header);
  const bool named = header.row != nullptr;
  for (std::size_t i = 0; i < (named ? header.names.size() : sample.numeric.size()); ++i) {
    layout.columns.push_back({named ? header.names[i] : std::to_string(i + 1),
                              i < sample.numeric.size() && sample.numeric[i]});
  }
  layout.wordy_labels = !sample.numeric[0];
  for (const Row& row : data) {
    layout.wordy_labels &= row.kind(0) != Kind::other || !is_digit(row.cells[0].text[0]);
    for (std::size_t i = 0; i < std::min(row.filled, layout.columns.size()); ++i) {
      const auto number = layout.columns[i].numeric ? read_number(row.cells[i].text) : std::nullopt;
      if (!number) continue;
      layout.columns[i].lacks_exponents |= number->exponent == Number::none;
      if (!layout.proven_mark && group_mark(row.cells[i].text).empty())
        layout.proven_mark = number->mark;
    }
  }
  return layout;
}

}  // namespace

Layout find_layout(const Source& source) {
  using enum Separator;
  // On equal evidence the earlier one wins: text holds a tab less often than a comma or a space.
  constexpr std::array separators{tab, semicolon, comma, bar, blanks, gaps};
  std::map<Separator, Evidence> evidence;
  std::size_t most = 0;
  for (const Separator guess : separators) {
    if (source.separator != unknown && source.separator != (guess == gaps ? blanks : guess))
      continue;
    evidence[guess] = weigh(source, Sample(source, {guess}));
    most = std::max(most, evidence[guess].typical);
  }
  if (most == 0) {
    fail("{}", source.advice("{} has no rows of numbers. If they start with #, say --comment none.",
                             source.name));
  }
  for (auto& [guess, each] : evidence) each.typical = 2 * each.typical >= most;
  Separator best =
      std::ranges::max(separators, {}, [&](Separator guess) { return evidence[guess]; });
  const bool comma_or_blanks =
      evidence[comma] == evidence[best] && evidence[blanks] == evidence[best];
  if (comma_or_blanks && source.decimal != 0) best = source.decimal == ',' ? blanks : comma;
  const Sample sample = aligned_if_better(source, Sample(source, {best}));
  Layout layout = lay_out(source, sample);
  const bool named = weigh(source, sample).header > 0;
  const bool two_way = layout.columns.size() == 1
                           ? !named || layout.columns[0].name.find(',') != std::string::npos
                           : !named && best == comma && comma_or_blanks;
  if (two_way && source.separator == unknown && source.decimal == 0)
    refuse_two_way_comma(source, layout.start.line);
  return layout;
}

std::string Layout::describe(std::size_t column) const {
  const std::string name = has_header() ? fmt::format(" ({})", shown(columns[column].name)) : "";
  return fmt::format("column {}{}", column + 1, name);
}

}  // namespace prodstream::detail::table
