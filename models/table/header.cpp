#include "models/table/sample.hpp"

namespace prodstream::detail::table {
namespace {

using Names = std::vector<std::string>;

/// `row` split at blanks outside quotes and brackets. With `units`, "time (s)" stays together.
Row split_names(const Row& row, bool units) {
  Row names;
  for (std::string_view rest = trim(row.text); !rest.empty(); names.filled = names.cells.size()) {
    const std::size_t pair = std::string_view("[('\"").find(rest[0]);
    const std::size_t close = pair == rest.npos ? 0 : rest.find("])'\""[pair], 1);
    if (close == rest.npos) return row;
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t", close));
    if (units && pair < 2 && names.filled > 0) {
      names.cells.back().text += fmt::format(" {}", name);
    } else {
      names.cells.emplace_back(Field{pair == 3 ? name.substr(1, close - 1) : name, false});
    }
    rest = trim(rest.substr(name.size()));
  }
  return names;
}

/// Whether the cells of `items`, one after the other, count up from `first`.
bool count_from(std::size_t first, const auto& items, auto cell_of) {
  return std::ranges::all_of(
      items, [&](auto& item) { return cell_of(item).text == std::to_string(first++); });
}

/// Whether words and no number stand over the numeric columns, or else the ",0,1,2" of pandas.
bool reads_as_names(const Sample& sample, const Row& row, int shift) {
  if (sample.over_numbers(row, Kind::number, shift) == 0)
    return sample.over_numbers(row, Kind::word, shift) > 0;
  return &row == sample.rows.data() && row.kind(0) == Kind::empty &&
         count_from(0, std::span(row.cells).subspan(1), std::identity());
}

/// Whether `data` starts with labels, for which R and pandas write no heading.
bool has_row_names(const Sample& sample, const Row& header, std::span<const Row> data) {
  const Cell& label = data[0].cells[0];
  // An extra field between commas is as likely half of a number.
  if (label.quoted || sample.dialect.separator == Separator::comma) return label.quoted;
  // A single word could be a row that has lost its number.
  if (!sample.numeric[0]) return header.filled > 1;
  return count_from(label.text == "0" ? 0 : 1, data, [](const Row& row) { return row.cells[0]; });
}

/// The names that `line` gives the columns, or none if it is not a header for `data`.
Names names_in(const Sample& sample, const Row& line, std::span<const Row> data, bool stated) {
  const std::size_t width = data[0].filled;
  std::vector<Row> readings;
  if (sample.dialect.is_spaced() || (line.comment && line.filled == 1)) {
    readings = {split_names(line, false), split_names(line, true)};
  }
  const auto names_of = [&](const Row& row, int shift) {
    Names names(std::max(shift, 0));
    for (const Cell& cell : std::span(row.cells).subspan(shift < 0))
      names.emplace_back(bare(cell.text));
    names.resize(std::min(names.size(), std::max(row.filled + shift, sample.numeric.size())));
    return names;
  };
  const auto fits = [&](const Row& row, int shift) {
    if (row.filled == 0 || !(stated || reads_as_names(sample, row, shift))) return false;
    if (shift == 0) return row.filled <= sample.fields && row.cells.size() >= width;
    if (shift > 0 && !stated && row.count(Kind::number) > 0) return false;
    const std::string& lead = row.cells[0].text;
    const bool lead_in = lead.ends_with(':') || lead == "%" || lead == "!" || lead == "//";
    return row.filled + shift == width && (shift < 0 ? lead_in : has_row_names(sample, row, data));
  };
  // The names may stand over the columns, follow a lead-in such as "Data:", or lack the first.
  for (const int shift : {0, -1, 1}) {
    if (fits(line, shift)) return names_of(line, shift);
    for (const Row& row : readings) {
      if (fits(row, shift)) return names_of(row, shift);
    }
  }
  // Some catalogues start with "#name", and list a last column that they do not have.
  const bool spare =
      line.comment && !is_blank(line.text[0]) && width > 1 && line.filled == width + 1;
  Names names = spare || stated ? names_of(line, 0) : Names();
  if (line.comment && names.size() > width) names.resize(width);
  return names;
}

/// Whether `row`, above data with no header, cannot be a damaged row of that data.
bool is_title(const Sample& sample, const Row& row) {
  const std::size_t numbers = row.count(Kind::number);
  if (numbers == 0 && row.set_off) return row.count(Kind::word) > 0;
  if (sample.over_numbers(row, Kind::word) == 0) return false;
  if (numbers == 0) return row.filled == 1 || sample.dialect.is_spaced();
  return row.cells.size() != sample.fields && row.kind(0) != Kind::number &&
         row.count(Kind::word) >= numbers &&
         (row.set_off || std::ranges::count(sample.numeric, false) == 0);
}

/// Whether `text` is like "Background counts removed", as a list of names seldom is.
bool is_sentence(std::string_view text) {
  text = trim(text);
  return text.find(' ') > 2 && text[0] >= 'A' && text[0] <= 'Z' && text.find("  ") == text.npos &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz .", 1) == text.npos;
}

}  // namespace

Header find_header(const Source& source, const Sample& sample) {
  const std::span rows(sample.rows);
  const std::size_t numeric = std::ranges::count(sample.numeric, true);
  auto sound = std::ranges::find_if(rows, [&](const Row& row) {
    return sample.is_typical(row) && sample.over_numbers(row, Kind::number) == numeric;
  });
  if (sound == rows.end())
    sound = std::ranges::find_if(rows, [&](auto& row) { return sample.is_typical(row); });
  const std::span data(sound, rows.end());
  const std::size_t top = source.says_where() ? 0 : rows.size() - data.size();

  // Look upwards from the first sound row, to the start of the paragraph that holds a header.
  Header header;
  for (std::size_t i = top; i-- > 0;) {
    Names names = names_in(sample, rows[i], data, false);
    // Of a header that is repeated, as in joined files, the first counts.
    if (!names.empty() && (header.row == nullptr || names == header.names)) {
      header = {&rows[i], std::move(names), i + 1};
    } else if (rows[i].set_off && is_title(sample, rows[i])) {
      break;
    } else if (!names.empty() && header.row->holds_units()) {
      header = {&rows[i], std::move(names), header.first_row};
    } else if (!names.empty() && rows[i].filled >= header.row->filled) {
      header.rival = &rows[i];
    }
  }
  if (header.row != nullptr) return header;
  for (std::size_t i = 0; i < top; ++i) {
    if (is_title(sample, rows[i]) && (header.first_row == i || rows[i].set_off))
      header.first_row = i + 1;
  }
  if (sample.above) header.names = names_in(sample, *sample.above, data, source.header > 0);
  if (sample.above && !header.names.empty()) header.row = &*sample.above;
  return header;
}

bool may_be_title(const Sample& sample, const Header& header) {
  if (header.row == nullptr || header.names.size() < 2) return false;
  const bool apart = sample.above && header.row == &*sample.above;
  const auto is_key = [](const std::string& name) { return name.ends_with(':') || name == "="; };
  if (apart && std::ranges::any_of(header.names, is_key)) return true;
  const bool sentence = is_sentence(header.row->text);
  const auto is_name = [&](const std::string& word) {
    return word.size() > 2 && std::ranges::count(header.names, word, folded) > 0;
  };
  return std::ranges::any_of(sample.notes, [&](const Row& note) {
    const bool below = note.line > header.row->line;
    const std::size_t words = sample.over_numbers(note, Kind::word);
    const bool data = sample.is_typical(note) && (!sample.dialect.is_spaced() ||
                                                  sample.over_numbers(note, Kind::number) > words);
    // Names in a comment are its last line. A sentence may be about columns that others explain.
    if (apart && below && !data && !note.holds_units()) return true;
    return sentence && note.line != header.row->line && (apart || below) &&
           std::ranges::any_of(split_at(folded(note.text), " ,;:=.()[]"), is_name);
  });
}

}  // namespace prodstream::detail::table
