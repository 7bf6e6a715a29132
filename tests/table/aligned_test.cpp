// Where columns line up, a cell's place says which one it is in.
#include <random>

#include "tests/table/helpers.hpp"

namespace prodstream::detail::table {
namespace {

using testing::HasSubstr;

TEST(Aligned, LabelsWithSpacesAndBlankCells) {
  for (const char* text : {
           "  id        school       x\n"
           "   1   12-15 years    79.5\n"
           "   2    < 12 years   54.25\n"
           "   3     16+ years    74.5\n",

           "Run 7 of the survey\n\n"
           "id  upper      x\n"
           "     [mm]    [s]\n"
           "--  -----  -----\n"
           " 1          79.5\n"
           " 2   0.52  54.25\n"
           " 3          74.5\n"
           "--  -----  -----\n",

           "town     n     x note\n"
           "New York    79.5 dry\n"
           "K\u00f6ln     5 54.25\n"
           "Oslo    12  74.5 very wet\n",

           "town       n      x\n"
           "Rome       4   79.5\n"
           "New York      54.25\n"
           "Oslo      12   74.5\n",

           "     +----------------------+\n"
           "     |      school        x |\n"
           "     |----------------------|\n"
           "  1. | 12-15 years     79.5 |\n"
           "  2. |   16+ years    54.25 |\n"
           "     |----------------------|\n"
           "  3. |        none     74.5 |\n"
           "     +----------------------+\n",

           "              x wait time\n"
           "Mazda RX4  79.5        3\n"
           "Valiant   54.25        4\n"
           "Fiat 128   74.5        5\n",

           " wait time       x             when\n"
           "      8.54    79.5 2020-01-14 12:00\n"
           "    173.74   54.25 2020-01-12 12:00\n"
           "     47.13    74.5 2020-01-25 12:00\n",

           "Survey of 2020\n\n"
           "       x  wait time\n"
           "0   79.5       0.19\n"
           "1  54.25       0.09\n"
           "2   74.5       0.77\n",

           "when             x     wait time\n"
           "2020-01-14 12:00 79.5  3\n"
           "2020-01-12 12:00 54.25 4\n"
           "2020-01-25 12:00 74.5  5\n",

           "Survey of 2020\n\n"
           "town      x day         upper\n"
           "Rio    79.5 2020-01-19\n"
           "Oslo  54.25 2020-01-27\n"
           "Rome   74.5 2020-01-25  26.32\n",

           "# t  upper  x\n"
           "  1   0.52  79.5\n"
           "  2         54.25\n"
           "  3   0.61  74.5\n",
       }) {
    expect_read(text, "x");
  }
  expect_read("10.5 0.52  79.5\n11.5      54.25\n12.5 0.61  74.5\n", "3");
  expect_read("1  < 0.5   79.5\n2    0.7  54.25\n3    0.9   74.5\n", "3");
}

TEST(Aligned, ABlankCellThatIsUsedIsAGap) {
  expect_settled("id  upper   n\n 1   0.52   3\n 2          4\n 3   0.61\n", "upper", "--drop-gaps",
                 {.drop_gaps = true}, {0.52, 0.61});
}

TEST(Aligned, WhatDoesNotLineUpIsRefused) {
  const std::string rows = "  id   upper       x\n   1    0.52    79.5\n   2           54.25\n";
  for (const char* last : {"3 74.5", "   3    rows", "   3    0.61    74.5 7", "   3   < 0.6"})
    EXPECT_THROW(values_of(rows + last + "\n", {"id", "upper"}, {.drop_gaps = true}), Error);
  EXPECT_THAT(error_of(" 1.5    79\nlost  lost\n 2.5    54\n13.5   174\n 4.5     7\n", {"2"}),
              HasSubstr("line 2"));
  EXPECT_THAT(error_of("a  b  c\n1  2  3\n4  6\n7  8  9\n", {"b"}), HasSubstr("line 3"));
  EXPECT_THAT(error_of("Raw counts\n 1.5   7   3\n11.5  12   4\n", {"counts"}),
              HasSubstr("no column"));
}

TEST(Aligned, RandomTablesAreReadRightly) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const Names labels{"Rome", "New York", "16+ years", "", "A 7", "S\u00e3o Paulo"};
  for (int table = 0; table < 100; ++table) {
    const std::string gutter(1 + random() % 3, ' ');
    const auto line = [&](const std::string& label, const std::string& n, const std::string& x) {
      const std::string cell =
          table % 2 == 0 ? fmt::format("{:<9}", label) : fmt::format("{:>9}", label);
      return fmt::format("{:>4}{}{}{}{:>7}\n", n, gutter, cell, gutter, x);
    };
    std::string text = line("placename", "n", "x");
    Values expected;
    // In a long table, the first irregular row comes after those that the layout is found from.
    const int regular_rows = table % 20 == 0 ? 1500 : 2;
    for (int row = 0; row < regular_rows + 8; ++row) {
      const bool regular = row < regular_rows;
      const std::size_t label = regular ? 0 : random() % labels.size();
      const bool blank = !regular && random() % 3 == 0;
      expected.push_back(static_cast<double>(100 + random() % 100) + 0.25);
      text += line(labels[label], blank ? "" : std::to_string(random() % 500),
                   fmt::to_string(expected.back()));
    }
    expect_read(text, "x", expected, {.totals = OnTotal::keep});
  }
}

}  // namespace
}  // namespace prodstream::detail::table
