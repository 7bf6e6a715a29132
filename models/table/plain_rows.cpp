#include <fast_float/fast_float.h>

#include <cmath>
#include <utility>

#include "models/table/cells.hpp"

namespace prodstream::detail::table {

void CellReader::note_mark(std::size_t slot, std::int64_t line, std::string_view text) {
  Slot& seen = slots_[slot];
  const char* digits = text.begin();
  while (digits != text.end() && !is_digit(*digits) && *digits != mark_) ++digits;
  const char* mark = digits;
  while (mark != text.end() && *mark != mark_) ++mark;
  seen.whole |= mark == text.end();
  if (mark == text.end()) return;
  if (seen.marked.empty()) seen.marked = describe(slot, line, text);
  seen.proven = text.end() - mark != 4 || !is_digit(mark[1]) || !is_digit(mark[2]) ||
                mark == digits || mark - digits > 3 || *digits == '0';
  seen.padded |= text.back() == '0';
}

template <bool spaced>
[[gnu::flatten]] std::size_t CellReader::read_plain_rows(std::size_t count, double* out) {
  const auto separator = static_cast<char>(layout_.dialect.separator);
  const char comment = records_.comment_start();
  const fast_float::parse_options options(fast_float::chars_format::general, mark_);
  const char* const end = records_.ahead().end();
  const std::int64_t first_line = records_.position().line;
  std::int64_t line = first_line;
  const auto ends_field = [&](char c) { return spaced ? is_blank(c) : c == separator; };
  const auto skip_padding = [](const char* p) {
    while (spaced ? is_blank(*p) : *p == ' ') ++p;
    return p;
  };
  // These return the end of what they took, or null to decline the row.
  const auto take_number = [&](const char* p, int slot) -> const char* {
    const auto [stop, error] = fast_float::from_chars_advanced(p, end, out[slot], options);
    const bool ended = ends_field(*stop) || is_break(*stop) || *stop == '"';
    if (error != std::errc() || !ended || stop == end || std::isnan(out[slot])) return nullptr;
    if (!std::isnormal(out[slot]) && !in_range(out[slot], {p, stop})) return nullptr;
    if (source_.exact_integers && std::abs(out[slot]) >= 0x1p53) return nullptr;
    if (!slots_[slot].proven) note_mark(slot, line, {p, stop});
    return stop;
  };
  const auto take_text = [&](const char* p, bool quoted, std::size_t column) -> const char* {
    const char* const start = p;
    if (*p == comment || (*p == '\t' && separator != '\t')) return nullptr;
    while (!is_break(*p) && (quoted ? *p != '"' : !ends_field(*p))) ++p;
    if (p == start) return spaced || column == 0 ? nullptr : p;
    if (static_cast<std::size_t>(p - start) >= limits::quoted_bytes - 1) return nullptr;
    const bool wordless = *start <= '9' && p[-1] <= '9' && p[-1] >= '.';
    return wordless || label_of({start, p}, column) == Label::plain ? p : nullptr;
  };
  const auto take_row = [&](const char* p) -> const char* {
    for (std::size_t column = 0, last = width() - 1;; ++column) {
      p = skip_padding(p);
      const bool quoted = *p == '"';
      const int slot = slot_of_[column];
      p = slot >= 0 ? take_number(p + quoted, slot) : take_text(p + quoted, quoted, column);
      if (p == nullptr || (quoted && *p != '"')) return nullptr;
      p += quoted;
      if (column == last) break;
      if (!ends_field(*p++)) return nullptr;
    }
    p = skip_padding(p);
    if (*p == separator && width() < limits::columns) ++p;
    // The window's last bytes may be part of a longer line.
    return is_break(*p) && end - p >= 2 ? past_break(p) : nullptr;
  };

  const char* p = records_.ahead().begin();
  std::size_t done = 0;
  for (; done < count && line <= source_.last_line; ++done, ++line, out += used_.size()) {
    const char* next = take_row(p);
    if (next == nullptr || static_cast<std::size_t>(next - p) > limits::line_bytes) break;
    p = next;
  }
  records_.advance(p, line - first_line);
  if (done > 0) rows_.add(first_line, line - 1);
  return done;
}

std::size_t CellReader::read(std::size_t count, std::span<double> out) {
  const std::size_t used = used_.size();
  const bool spaced = layout_.dialect.is_spaced();
  std::size_t done = 0;
  for (;; ++done) {
    double* next = out.data() + done * used;
    if (plain_ && mark_ != static_cast<char>(layout_.dialect.separator)) {
      done += spaced ? read_plain_rows<true>(count - done, next)
                     : read_plain_rows<false>(count - done, next);
    }
    if (done == count || read_row(out.data() + done * used) == nullptr) break;
  }
  for (std::size_t i = 0; i < used && done > 0; ++i) {
    if (std::cmp_equal(rows_.count, done)) slots_[i].first = out[i];
    slots_[i].last = out[(done - 1) * used + i];
  }
  for (std::size_t row = 0; row < done; ++row) {
    for (std::size_t i = 0; i < used; ++i) {
      const double value = out[row * used + i];
      slots_[i].sum += value;
      slots_[i].squares += value * value;
    }
  }
  return done;
}

}  // namespace prodstream::detail::table
