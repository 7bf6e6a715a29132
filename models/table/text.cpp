#include "models/table/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/split.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>

namespace prodstream::detail::table {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) > 127;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes the sign, and says whether it was a minus.
bool remove_sign(std::string_view& text) {
  return !remove_prefix(text, "+") && (remove_prefix(text, "-") || remove_prefix(text, "\u2212"));
}

std::size_t remove_digits(std::string_view& text) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  text.remove_prefix(count);
  return count;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (remove_prefix(text, " ") || remove_prefix(text, "\t") ||
         remove_prefix(text, no_break_space)) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [&](char c) { return separators.find(c) != text.npos; });
}

std::string_view bare(std::string_view name) {
  name = trim(name);
  for (const std::string_view marks : {"''", "[]", "()"}) {
    if (name.size() > 1 && name[0] == marks[0] && name.find(marks[1], 1) == name.size() - 1) {
      return trim(name.substr(1, name.size() - 2));
    }
  }
  return name;
}

std::string folded(std::string_view name) {
  std::string result;
  for (name = bare(name); !name.empty(); name.remove_prefix(1)) {
    if (is_blank(name[0]) || name.starts_with(no_break_space)) {
      result += ' ';
      name = trim(name);
    }
    result += name[0] >= 'A' && name[0] <= 'Z' ? static_cast<char>(name[0] - 'A' + 'a') : name[0];
  }
  return result;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 40;
  const bool utf8 = boost::locale::conv::utf_to_utf<char>(std::string(text)) == text;
  return fmt::format("{:?}{}{}", std::string(text.substr(0, longest)),
                     text.size() > longest ? "..." : "", utf8 ? "" : " (not UTF-8)");
}

std::optional<Number> read_number(std::string_view text) {
  text = trim(text);
  const bool negative = remove_sign(text);
  std::string_view exponent = text;
  remove_digits(exponent);
  const char mark = remove_prefix(exponent, ".") ? '.' : remove_prefix(exponent, ",") ? ',' : '\0';
  remove_digits(exponent);
  const std::string_view mantissa = text.substr(0, text.size() - exponent.size());

  std::string respelled;
  Number::Exponent form = exponent.empty() ? Number::none : Number::lettered;
  if (exponent.starts_with('D') || exponent.starts_with('d')) {
    text = respelled = fmt::format("{}e{}", mantissa, exponent.substr(1));
  } else if (exponent.starts_with('-') || exponent.starts_with('+')) {
    // Fortran drops the letter to make room for a third digit, and only then. A range such as
    // 99.5-100 has more digits before its mark.
    if (mark == 0 || mantissa.find(mark) > 1 || exponent.size() != 4 || exponent[1] == '0')
      return std::nullopt;
    form = Number::unlettered;
    text = respelled = fmt::format("{}e{}", mantissa, exponent);
  }
  double value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, mark ? mark : '.');
  const auto read = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  if (text.empty() || read.ptr != text.end() || std::isnan(value)) return {};
  return Number{negative ? -value : value, mark, form};
}

bool in_range(double value, std::string_view text) {
  // By its bits, since a subnormal number equals 0 where denormals-are-zero is on.
  if (std::bit_cast<std::uint64_t>(value) << 1 != 0 && !std::isinf(value)) return true;
  const auto* first = std::ranges::find_if(text, [](char c) { return c > '0' && c <= 'z'; });
  return first == text.end() || !is_digit(*first);
}

bool is_rounded_integer(double value, std::string_view text) {
  if (std::abs(value) < 0x1p53) return false;
  text = trim(text);
  remove_sign(text);
  while (remove_prefix(text, "0")) {
  }
  return std::ranges::all_of(text, is_digit) && text != fmt::format("{:.0f}", std::abs(value));
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = read_number(text);
  if (!number || number->mark == ',' || !in_range(number->value, text)) return std::nullopt;
  return number->value;
}

std::string_view group_mark(std::string_view text) {
  static const auto marks = split_at(",|.| |'|\u2019|\u2009|\u202f|\u00a0", "|");
  text = trim(text);
  remove_sign(text);
  if (text.starts_with('0')) return {};
  if (const auto leading = remove_digits(text); leading == 0 || leading > 3) return {};
  const auto mark = std::ranges::find_if(marks, [&](auto& m) { return text.starts_with(m); });
  if (mark == marks.end()) return {};
  while (remove_prefix(text, *mark)) {
    if (remove_digits(text) != 3) return {};
  }
  if (remove_prefix(text, ".") || remove_prefix(text, ",")) remove_digits(text);
  return text.empty() ? std::string_view(*mark) : "";
}

bool is_rule(std::string_view text) {
  const auto strokes = std::ranges::count_if(text, [](char c) { return c == '-' || c == '='; });
  return strokes > 2 && text.find_first_not_of("-=+|:#,; \t") == text.npos;
}

bool is_gap(std::string_view text) {
  static const auto gaps =
      split_at("na n/a n.a. nan -nan <na> null none missing nd n.d. #n/a #nv", " ");
  text = trim(text);
  if (text.find_first_not_of("-.?") == text.npos) return true;
  // A spreadsheet's errors are capitals in every language, and a narrow cell is filled with '#'.
  if (text[0] == '#' && text.size() > 2 && text.size() < 256) {
    const bool capitals =
        std::ranges::none_of(text, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); });
    const bool error = text.ends_with('!') || text.ends_with('?') || text.starts_with("#N/");
    if ((capitals && error) || text.find_first_not_of('#') == text.npos) return true;
  }
  return text.size() < 8 && !is_digit(text.back()) && std::ranges::count(gaps, folded(text)) > 0;
}

bool is_word(std::string_view text) {
  if (is_gap(text) || text[0] == '#' || (text[0] == '<' && !text.ends_with('>'))) return false;
  return is_letter(bare(text).empty() ? ' ' : bare(text)[0]) ||
         std::ranges::count_if(text, is_letter) > std::ranges::count_if(text, is_digit);
}

}  // namespace prodstream::detail::table
