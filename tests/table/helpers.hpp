#pragma once

#include <gmock/gmock.h>

#include "common/fail.hpp"
#include "models/table/table.hpp"
#include "models/table/text.hpp"
#include "tests/table/scratch_file.hpp"

namespace prodstream::detail::table {

using Names = std::vector<std::string>;
using Values = std::vector<double>;

/// Scans the named columns and returns what the sink received.
inline Values scan(Table& table, const Names& names) {
  std::vector<std::size_t> used;
  for (const std::string& name : names) used.push_back(table.choose(name));
  Values values;
  table.scan(used, [&](auto rows) { values.insert(values.end(), rows.begin(), rows.end()); });
  return values;
}

inline Values values_of(std::string_view text, const Names& names, Source source = {}) {
  const ScratchFile file(text);
  source.name = file.path();
  Table table(source);
  return scan(table, names);
}

/// The message of the Error that `action` throws.
inline std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline std::string error_of(std::string_view text, const Names& names, const Source& source = {}) {
  return error_from([&] { values_of(text, names, source); });
}

inline constexpr std::initializer_list<double> three{79.5, 54.25, 74.5};

inline void expect_settled(std::string_view text, const std::string& column,
                           const std::string& advice, const Source& options,
                           const Values& expected = three) {
  SCOPED_TRACE(text);
  EXPECT_THAT(error_of(text, {column}), testing::HasSubstr(advice));
  Values values;
  EXPECT_EQ(error_from([&] { values = values_of(text, {column}, options); }), "no error");
  EXPECT_EQ(values, expected);
}

inline void expect_read(std::string_view text, const std::string& column,
                        const Values& expected = three, const Source& options = {}) {
  SCOPED_TRACE(text);
  Values values;
  EXPECT_EQ(error_from([&] { values = values_of(text, {column}, options); }), "no error");
  EXPECT_EQ(values, expected);
}

}  // namespace prodstream::detail::table
