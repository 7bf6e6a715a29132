// Numbers, scan() and read() on tables of many chunks.
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/table/helpers.hpp"

namespace prodstream::detail::table {
namespace {

using testing::HasSubstr;

constexpr int many = 30'000;

/// Row i holds i + 0.5 and -i, among everything that can lie across the edge of a buffer.
std::string untidy_table() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::array notes = {"x", "", "\"a,\"\"b\"\"\"", "\"two\r\nlines\"", "\"q\" "};
  const std::array ends = {"\n", "\r\n", "\r", ",\n", "\n# note\n", "\r\n,,\r\n"};
  std::string text = "a,note,b\n";
  for (int i = 0; i < many; ++i) {
    const char* note = notes[random() % notes.size()];
    text += fmt::format("{}.5,{},{}{}", i, note, -i, ends[random() % ends.size()]);
  }
  return text;
}

TEST(Numbers, AreParsedWholeOrNotAtAll) {
  EXPECT_EQ(parse_number(" +1.5 "), 1.5);
  EXPECT_EQ(parse_number("1.5D-3"), 1.5e-3);
  EXPECT_EQ(parse_number("-1.5-300"), -1.5e-300);
  EXPECT_EQ(parse_number("5e-324"), 5e-324);
  EXPECT_EQ(parse_number("0e999"), 0.0);
  EXPECT_EQ(parse_number("-Inf"), -INFINITY);
  for (const char* text : {"", "+", ".", "+-1", "--1", "1,5", "1.5x", "1d", "d5", "nan", "1e999",
                           "1e-999", "1-300", "1.5-3", "1 2"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Numbers, HaveTheBitsThatStrtodGives) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
  Names cells = {"0.5",
                 "-0",
                 "-0.0",
                 "9007199254740993",
                 "18446744073709551616",
                 "4.9e-324",
                 "2.2250738585072014e-308",
                 "1.7976931348623157e308",
                 "1e23",
                 "0.000000000000000000e+00"};
  for (int i = 0; i < 50'000; ++i) {
    const int decimals = static_cast<int>(random() % 22);
    const double fraction = std::uniform_real_distribution(-1.0, 1.0)(random);
    const int power = static_cast<int>(random() % 2000) - 1000;
    cells.push_back(fmt::format("{:.{}e}", std::ldexp(fraction, power), decimals));
    cells.push_back(fmt::format("{:.{}f}", std::ldexp(fraction, power / 20), decimals));
  }
  const Values values = values_of(fmt::format("{}", fmt::join(cells, "\n")), {"1"});
  ASSERT_EQ(values.size(), cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    ASSERT_EQ(std::bit_cast<std::uint64_t>(values[i]),
              std::bit_cast<std::uint64_t>(std::strtod(cells[i].c_str(), nullptr)))
        << cells[i];
  }
}

TEST(Reading, RealData) {
  Table faithful({EXAMPLE_DATA "/faithful.csv"});
  const Values waiting = scan(faithful, {"waiting"});
  EXPECT_EQ(faithful.rows(), 272);
  EXPECT_EQ(std::reduce(waiting.begin(), waiting.end()), 19284);
  Table rand({EXAMPLE_DATA "/randhie.csv"});
  const Values visits = scan(rand, {"mdvis"});
  EXPECT_EQ(rand.rows(), 20190);
  EXPECT_EQ(std::reduce(visits.begin(), visits.end()), 57752);
}

TEST(Reading, AnotherProcessGetsAnyRange) {
  const ScratchFile file(untidy_table());
  Table table({file.path()});
  Values expected;
  for (int i = 0; i < many; ++i) expected.insert(expected.end(), {-1.0 * i, i + 0.5});
  ASSERT_EQ(scan(table, {"b", "a"}), expected);

  Table copy = Table::deserialize(table.serialize());
  EXPECT_EQ(copy.rows(), many);
  EXPECT_EQ(copy.digest(), table.digest());
  EXPECT_EQ(copy.choose("b"), 2);
  for (const auto& [first, count] :
       {std::pair{many - 1, 1}, {8191, 2}, {5, 0}, {0, many}, {7, 3}}) {
    Values values(2 * static_cast<std::size_t>(count));
    copy.read(first, values);
    EXPECT_TRUE(std::equal(values.begin(), values.end(), expected.begin() + 2 * first)) << first;
  }
  Values two_rows(4);
  EXPECT_THROW(copy.read(many - 1, two_rows), Error);
  EXPECT_THROW(copy.read(-1, two_rows), Error);
  EXPECT_THROW(copy.read(0, std::span(two_rows).first(3)), Error);
}

TEST(Reading, AColumnMayBeUsedTwice) {
  EXPECT_EQ(values_of("a,b\n1,2\n3,4\n", {"b", "a", "b"}), (Values{2, 1, 2, 4, 3, 4}));
}

TEST(Reading, ParsesOnlyTheChunksNeededAndNoticesChanges) {
  std::string text = untidy_table();
  const ScratchFile file(text);
  Table table({file.path()});
  scan(table, {"a"});
  const auto bytes = table.serialize();
  double value = 0;
  const auto read_row = [&](int row) {
    return error_from([&] { Table::deserialize(bytes).read(row, {&value, 1}); });
  };
  table.read(0, {&value, 1});

  for (const char replacement : {'7', 'x'}) {
    text[text.find('\n') + 1] = replacement;
    file.write(text);
    EXPECT_THAT(read_row(1), HasSubstr("has changed"));
    EXPECT_EQ(read_row(many - 1), "no error");
  }
  table.read(1, {&value, 1});
  EXPECT_EQ(value, 1.5) << "the last chunk is kept";

  file.write(untidy_table() + "1,x,2\n");
  EXPECT_THAT(read_row(0), HasSubstr("has changed"));
  std::filesystem::remove(file.path());
  EXPECT_EQ(Table::deserialize(bytes).rows(), many);
  EXPECT_THAT(read_row(0), HasSubstr("No such file"));
}

TEST(Reading, DigestFollowsValuesAndNotSpelling) {
  const auto digest = [](std::string_view text) {
    const ScratchFile file(text);
    Table table({file.path()});
    scan(table, {"a"});
    return table.digest();
  };
  EXPECT_EQ(digest("a\n1.5\n2\n"), digest("t;A\r\nx;15D-1\r\n\r\ny;2,0"));
  EXPECT_NE(digest("a\n1.5\n2\n"), digest("a\n2\n1.5\n"));
}

TEST(Reading, ASinkCanRejectACell) {
  std::string text = "# counts\nt,n\n";
  for (int i = 0; i < many; ++i) text += i == 20'000 ? "x,-3.0\n" : "x,3\n";
  const ScratchFile file(text);
  const auto refuse_negative = [](std::span<const double> rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] < 0) throw RejectedCell{i, "is not a count."};
    }
  };
  EXPECT_EQ(error_from([&] { Table(Source{file.path()}).scan({1}, refuse_negative); }),
            file.path().string() + ", line 20003, column 2 (\"n\"): \"-3.0\" is not a count.");
}

}  // namespace
}  // namespace prodstream::detail::table
