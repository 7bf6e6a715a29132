// A compressed table is read as its text is, within the same limits.
#include <zlib.h>

#include "tests/table/helpers.hpp"

namespace prodstream::detail::table {
namespace {

using testing::HasSubstr;

std::string gzipped(std::string_view text) {
  const ScratchFile file("");
  gzFile out = gzopen(file.path().c_str(), "wb1");
  EXPECT_EQ(gzfwrite(text.data(), 1, text.size(), out), text.size());
  EXPECT_EQ(gzclose(out), Z_OK);
  std::ifstream in(file.path(), std::ios::binary);
  return {std::istreambuf_iterator(in), {}};
}

std::string counting_rows(int count) {
  std::string text = "a,b\n";
  for (int i = 0; i < count; ++i) text += fmt::format("{}.5,{}\n", i, -i);
  return text;
}

TEST(Gzip, GivesTheSameValuesInAnyOrder) {
  const std::string text = counting_rows(50'000);
  const ScratchFile plain(text);
  const ScratchFile packed(gzipped(text.substr(0, 999)) + gzipped(text.substr(999)));
  Table expected({plain.path()});
  Table table({packed.path()});
  EXPECT_EQ(scan(table, {"b", "a"}), scan(expected, {"b", "a"}));
  EXPECT_EQ(table.digest(), expected.digest());
  Table copy = Table::deserialize(table.serialize());
  for (const int row : {20'000, 30'000, 49'999, 0, 8192, 40'000}) {
    Values values(2);
    copy.read(row, values);
    EXPECT_EQ(values, (Values{-1.0 * row, row + 0.5}));
  }
}

TEST(Gzip, DamageLosesNoRows) {
  const std::string whole = gzipped(counting_rows(50'000));
  std::string flipped = whole;
  flipped[whole.size() - 6] ^= 1;
  for (const std::string& bytes : {whole.substr(0, 20), whole.substr(0, whole.size() / 2),
                                   whole.substr(0, whole.size() - 3), flipped}) {
    EXPECT_THAT(error_of(bytes, {"a"}), HasSubstr("damaged or cut short"));
  }
}

TEST(Gzip, LimitsHoldForTheText) {
  EXPECT_THAT(error_of(gzipped(std::string(5 << 20, '1')), {"1"}), HasSubstr("limit of 4 MiB"));
  const std::string empty_lines(limits::lines_without_row + 1, '\n');
  EXPECT_THAT(error_of(gzipped(counting_rows(2000) + empty_lines), {"a"}),
              HasSubstr("line 2002: the comments and empty lines"));
  EXPECT_THAT(error_of(gzipped({"a.csv\0\0\0", 8}), {"1"}), HasSubstr("an archive"));
}

}  // namespace
}  // namespace prodstream::detail::table
