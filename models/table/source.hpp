#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <cstdint>
#include <string>

#include "common/fail.hpp"

namespace prodstream::detail::table {

/// The largest table that is read. docs/programs.md states these.
namespace limits {
inline constexpr std::size_t line_bytes = 4 << 20;
inline constexpr std::size_t quoted_bytes = 1 << 20;
inline constexpr std::size_t columns = 100'000;
inline constexpr std::int64_t rows = 1'000'000'000;
inline constexpr std::uint64_t file_bytes = std::uint64_t{256} << 30;
inline constexpr std::int64_t lines_without_row = 4'000'000;
inline constexpr std::uint64_t bytes_without_row = 256 << 20;
}  // namespace limits

enum class Separator : char {
  unknown = 0,
  tab = '\t',
  semicolon = ';',
  comma = ',',
  bar = '|',
  blanks = ' ',   ///< Any run of spaces and tabs.
  gaps = '_',     ///< The same, but a single space belongs to the field.
  aligned = '^',  ///< Blanks, where a word's place on its line says which field it belongs to.
};

enum class OnTotal { refuse, keep, skip };

/// A table's file, and what the user has said about it. What is left open is found from the file.
struct Source {
  std::string name;             ///< The path, as it was typed.
  std::string prefix = "--";    ///< What this table's options start with.
  std::int64_t header = -1;     ///< The line of names; 0 if there is none.
  std::int64_t first_line = 0;  ///< Of the data.
  std::int64_t last_line = INT64_MAX;
  Separator separator = Separator::unknown;
  char decimal = 0;
  std::string comment;  ///< What starts a comment, or "none".
  OnTotal totals = OnTotal::refuse;
  bool drop_gaps = false;
  bool exact_integers = false;  ///< An integer that no double holds is refused, and not rounded.
  std::string path;  ///< Table makes it absolute, as ranks may have other working directories.

  [[nodiscard]] bool says_where() const { return header >= 0 || first_line > 0; }

  /// Formats a message, and spells the options in `format` as this table's.
  template <class... Args>
  [[nodiscard]] std::string advice(fmt::format_string<Args...> format, const Args&... args) const {
    std::string text(fmt::string_view(format).begin(), fmt::string_view(format).end());
    boost::replace_all(text, " --", fmt::format(" {}", prefix));
    return fmt::vformat(text, fmt::make_format_args(args...));
  }

  template <class... Args>
  [[noreturn]] void refuse(std::int64_t line, fmt::format_string<Args...> format,
                           const Args&... args) const {
    fail("{}, line {}: {}", name, line, advice<Args...>(format, args...));
  }
};

}  // namespace prodstream::detail::table
