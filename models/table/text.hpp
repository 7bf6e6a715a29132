#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prodstream::detail::table {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_break(char c) { return c == '\n' || c == '\r'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline const char* past_break(const char* p) { return p + (*p == '\r' && p[1] == '\n' ? 2 : 1); }

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trim(std::string_view text);

std::vector<std::string> split_at(std::string_view text, std::string_view separators);

/// `name` without the brackets or single quotes around it.
std::string_view bare(std::string_view name);

/// Names are the same if this is: it ignores the case of A to Z, stray spaces and bare()'s marks.
std::string folded(std::string_view name);

/// `text` for a message: quoted, escaped, shortened, and marked if it is not UTF-8.
std::string shown(std::string_view text);

struct Number {
  double value;
  char mark;  ///< The decimal mark it was written with: '.', ',' or 0.
  enum Exponent { none, lettered, unlettered } exponent;  ///< Fortran's "1.5-300" is unlettered.
};

/// Reads all of `text` as a number with either decimal mark. "nan" is none.
std::optional<Number> read_number(std::string_view text);

/// False if `value`, read from `text`, is 0 or infinite only because a double cannot hold it.
bool in_range(double value, std::string_view text);

/// Whether `text` is an integer in plain digits, and `value`, read from it, is another number.
bool is_rounded_integer(double value, std::string_view text);

/// A number with a decimal point that a double can hold, such as "+1.5", "1.5D-3" or "inf".
std::optional<double> parse_number(std::string_view text);

/// The mark that could separate thousands in "1,234", "12.345.678" or "1 234,5"; else empty.
std::string_view group_mark(std::string_view text);

/// Whether `text` is a line such as "-----".
bool is_rule(std::string_view text);

/// Whether `text` is empty, or a mark for "missing" such as "NA".
bool is_gap(std::string_view text);

/// Whether `text`, which is no number, reads as a name, as opposed to a damaged number or a gap.
bool is_word(std::string_view text);

}  // namespace prodstream::detail::table
