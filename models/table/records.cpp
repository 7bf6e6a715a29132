#include "models/table/records.hpp"

#include "models/table/alignment.hpp"

namespace prodstream::detail::table {
namespace {

const char* end_of_line(const char* p) {
  while (!is_break(*p)) ++p;
  return p;
}

}  // namespace

RecordReader::RecordReader(TextFile& file, const Source& source, const Dialect& dialect,
                           Position start)
    : file_(file),
      source_(source),
      dialect_(dialect),
      comment_(source.comment.empty() ? "#" : source.comment),
      position_(start),
      after_row_(start) {
  if (source.comment == "none") comment_.clear();
  move_window();
  if (start.offset == 0 && ahead().substr(0, 4096).find('\0') != std::string_view::npos) {
    fail(
        "{} is a binary or UTF-16 file, or an archive. Save the table as UTF-8 text, such as CSV, "
        "which may be compressed with gzip.",
        source.name);
  }
  if (start.offset == 0 && ahead().starts_with("\ufeff")) advance(next_ + 3, 0);
}

const Record* RecordReader::next() {
  for (;; move_window()) {
    if ((next_ == end_ && file_.window_is_last()) || position_.line > source_.last_line)
      return nullptr;
    const char* p = split(next_);
    if (static_cast<std::size_t>(p - next_) > limits::line_bytes) {
      source_.refuse(position_.line, "the line is longer than the limit of 4 MiB.");
    }
    // The byte after a CR must be in the window too.
    if (end_ - p < 2 && !file_.window_is_last()) {
      if (position_.offset == file_.window_start()) file_.widen();
      continue;
    }
    std::int64_t lines = 1;
    for (const char* at = next_; (at = end_of_line(at)) < p; at = past_break(at)) ++lines;
    record_.line = position_.line;
    const Position after_row = after_row_;
    advance(std::min(past_break(p), end_), lines);
    if (record_.marks > 0 || record_.filled == 0) after_row_ = after_row;
    // A small compressed file could otherwise keep the reader busy for hours.
    if (position_.line - after_row_.line > limits::lines_without_row ||
        position_.offset - after_row_.offset > limits::bytes_without_row) {
      source_.refuse(after_row_.line,
                     "the comments and empty lines from here on pass the limit of 4000000 lines "
                     "or 256 MiB.");
    }
    return &record_;
  }
}

void RecordReader::advance(const char* p, std::int64_t lines) {
  position_.offset += static_cast<std::uint64_t>(p - next_);
  position_.line += lines;
  next_ = p;
  if (lines > 0) after_row_ = position_;
}

void RecordReader::move_window() {
  const std::string_view window = file_.window_at(position_.offset);
  next_ = window.begin();
  end_ = window.end();
}

/// A spreadsheet's #N/A and #### start with '#' too, and their rows must not vanish.
bool RecordReader::starts_comment(const char* p) const {
  const std::string_view cell(p, end_of_field(p));
  if (cell.find_first_not_of('#') != cell.npos) return !is_gap(cell);
  return cell.size() < 3 || dialect_.is_spaced() || std::none_of(p, end_of_line(p), is_digit);
}

const char* RecordReader::split(const char* p) {
  auto& fields = record_.fields;
  fields.clear();
  record_.open_quote = record_.has_blanks = false;
  p = skip_padding(p);
  record_.indent = p - next_;
  const auto at_comment = [&] {
    return !comment_.empty() && std::string_view(p, end_).starts_with(comment_);
  };
  record_.marks = 0;
  if (at_comment() && starts_comment(p)) {
    for (; at_comment(); p += comment_.size()) ++record_.marks;
  }
  const char* const start = p;
  for (p = skip_padding(p);;) {
    p = take_field(p);
    if (is_break(*p)) break;
    p = skip_padding(p + 1);
    const bool ended = is_break(*p) || (at_comment() && is_blank(p[comment_.size()]));
    if (ended && dialect_.is_spaced()) break;
    if (fields.size() < limits::columns) continue;
    source_.refuse(position_.line, "there are more than the limit of 100000 columns.");
  }
  if (p == end_ && !file_.window_is_last()) return p;
  // A comment may follow a row's last number.
  std::string_view& last = fields.back().text;
  const auto cut = comment_.empty() ? last.npos : last.find(comment_, 1);
  if (cut != last.npos && last[cut - 1] == ' ' && read_number(last.substr(0, cut)))
    last = last.substr(0, cut - 1);
  record_.text = {start, end_of_line(p)};
  const bool unplaced =
      dialect_.separator == Separator::aligned || fields.size() != dialect_.spans.size();
  if (!dialect_.spans.empty() && unplaced && record_.marks == 0 &&
      position_.line >= dialect_.aligned_from) {
    align(record_, dialect_.spans);
  }
  std::size_t filled = fields.size();
  while (filled > 0 && trim(fields[filled - 1].text).empty()) --filled;
  // A lone "" is how a one-column table spells a missing value.
  record_.filled = fields.size() == 1 && fields[0].quoted ? 1 : filled;
  return record_.text.end();
}

const char* RecordReader::take_field(const char* p) {
  const char* plain_from = p;
  if (*p == '"') {
    // Only a quote in the table itself may span lines.
    const bool inside =
        record_.marks == 0 && position_.line >= std::max(source_.header, source_.first_line);
    const char* limit =
        inside ? p + std::min<std::size_t>(end_ - p, limits::quoted_bytes) : end_of_line(p);
    const char* close = std::find(p + 1, limit, '"');
    while (limit - close > 1 && close[1] == '"') close = std::find(close + 2, limit, '"');
    const char* end = close == limit ? limit : end_of_field(close + 1);
    if (end == end_ && !file_.window_is_last()) return end_;
    const bool one_line = close != limit && std::none_of(p, close, is_break);
    const bool closed = close != limit && trim({close + 1, end}).empty();
    // A ditto mark is a quote by itself, which pairs with no quote on another line.
    const bool ditto = !one_line && is_lone(p) && (!closed || is_lone(close));
    if (closed && !ditto) {
      record_.fields.push_back({{p + 1, close}, true});
      return end;
    }
    if (one_line) plain_from = close;  // Text that merely starts with a quotation.
    record_.open_quote |= !one_line && !ditto;
  }
  const char* end = end_of_field(plain_from);
  record_.fields.push_back({{p, end}, false});
  return end;
}

bool RecordReader::is_lone(const char* quote) const {
  const char* p = quote;
  while (p != next_ && p[-1] == ' ' && !dialect_.is_spaced()) --p;
  const bool starts_field = p == next_ || end_of_field(p - 1) == p - 1 || is_blank(p[-1]);
  return starts_field && trim({quote + 1, end_of_field(quote + 1)}).empty();
}

const char* RecordReader::skip_padding(const char* p) const {
  while (*p == ' ' || (*p == '\t' && dialect_.separator != Separator::tab)) ++p;
  return p;
}

const char* RecordReader::end_of_field(const char* p) const {
  const auto separator = static_cast<char>(dialect_.separator);
  if (!dialect_.is_spaced())
    return std::find_if(p, end_, [=](char c) { return c == separator || is_break(c); });
  const bool gaps = dialect_.separator == Separator::gaps;
  while (*p != '\t' && !is_break(*p) && !(*p == ' ' && (!gaps || is_blank(p[1])))) ++p;
  return p;
}

}  // namespace prodstream::detail::table
