// What could be misread is an error that says where and why.
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/table/helpers.hpp"

namespace prodstream::detail::table {
namespace {

using testing::AllOf;
using testing::HasSubstr;

void expect_refused(std::string_view text, const Names& names, const std::string& part) {
  EXPECT_THAT(error_of(text, names), AllOf(HasSubstr(".csv"), HasSubstr(part)))
      << text.substr(0, 200);
}

TEST(Refusals, BadCellsNameLineColumnAndText) {
  for (const char* cell : {"", "NA", "nan", "x", "1.2.3", "3 kg", "1e", "--1", "0x10", "1e999",
                           "1e-999", "2020-101", "#N/A"}) {
    expect_refused(fmt::format("a,b\n1.5,2\n\n# note\n3,{}\n5,6\n", cell), {"a", "b"},
                   fmt::format("line 5, column 2 (\"b\"): \"{}\"", cell));
  }
  expect_refused("t,b\r\n\"x\r\ny\",1\r\nz,?\r\n", {"b"}, "line 4, column 2");
  expect_refused("a,b\n1,2\n#DIV/0!,3\n", {"a"}, "line 3, column 1");
  expect_refused("a\n1\n\"\"\n2\n", {"a"}, "line 3, column 1 (\"a\"): \"\" is a gap");
  expect_refused("a\tb\tc\n1\t2\t3\n1\t\t3\n", {"b"}, "line 3, column 2");
  expect_refused("a,b\nx,y\n", {"b"}, "no rows of numbers");
}

TEST(Refusals, CellTextIsEscapedAndShortened) {
  const auto error = error_of("a,b\n1,2\n3,\x1b[2J" + std::string(5000, 'x'), {"b"});
  EXPECT_THAT(error, AllOf(HasSubstr("\"\\x1b[2Jxxx"), HasSubstr("x\"...")));
  EXPECT_LT(error.size(), 400);
}

TEST(Refusals, BadFirstRowIsNeitherTitleNorHeader) {
  for (const char* row : {"NA,NA", "x,y", "x,2", "1.5x,2x", ",2", "-,-", "x", "1.5", "1,2,3"}) {
    for (const char* name : {"a", "1"}) {
      expect_refused(fmt::format("a,b\n{}\n1.5,2\n3.5,4\n", row), {name}, "line 2");
    }
  }
  for (const char* row : {"NA,NA", "x,2", "1.5x,2x", ",2", "1.5", "NA", "1,2,3"}) {
    expect_refused(fmt::format("{}\n1.5,2\n3.5,4\n", row), {"1"}, "line 1");
  }
  expect_refused("a\noops\n1\n2\n", {"a"}, "line 2: \"oops\"");
  expect_refused("a\noops\n1\n2\n", {"1"}, "--header 2");
  expect_refused("nan\n1\n2\n", {"1"}, "line 1");
  expect_refused("x\tNA\ny\t1\nz\t2\n", {"2"}, "line 1");
  expect_refused("x\ny\t1\nz\t2\n", {"2"}, "line 1");
  expect_refused("x,oops,1\ny,1,2\nz,2,3\n", {"2"}, "line 1");
}

TEST(Refusals, RaggedRows) {
  expect_refused("a,b\n1,2\n3\n4,5\n", {"a"}, "line 3: the row that starts with \"3\" has 1 field");
  expect_refused("a,b\n1,2\n3,4,5\n", {"a"}, "line 3");
  expect_refused("a b c\n1 2 3\n4 6\n7 8 9\n", {"a"}, "line 3");
  expect_refused("a;b\n1,5;2\n3,5;4;5\n", {"a"}, "line 3");
  expect_refused("a,b\n1,5,79\n2,25,54\n", {"1"}, "line 1");
  expect_refused("a,b,c\n1.5,79\n2.5,54\n", {"1"}, "line 1");
  expect_refused("a,b\n1\n2\n3,4\n", {"1"}, "line 4");
  expect_refused("a,b\n1,NA\na,b\n2,3\n", {"a"}, "line 3");
  expect_refused("a\tb\n1 234\t5\n2 345\t6\n", {"a"}, "thousands");
}

TEST(Refusals, OpenQuoteSwallowsNoRows) {
  expect_refused("a,t\n1,x\n2,\"y\n3,z\n", {"a"}, "line 3: a quote");
  expect_refused("a,t\n1,x\n2,\"y\n3,\"z\"\n", {"a"}, "line 3: a quote");
}

TEST(Refusals, AmbiguousNumbers) {
  expect_refused("1,5\n2,25\n", {"1"}, "decimal comma, or two columns");
  expect_refused("1\n2,5\n3\n", {"1"}, "decimal comma, or two columns");
  expect_refused("x 1,5\ny 2,5\n", {"2"}, "decimal comma, or two columns");
  expect_refused("a;b\n1,5;2\n2.5;3\n", {"a"}, "one decimal mark");
  expect_refused("a;b\n1,5;1.234\n", {"a", "b"}, "one decimal mark");
  for (const char* text :
       {"a\tb\n1,234\t1\n999\t2\n", "a,b\n\"1,234\",1\n", "a;b\n1.234;1\n999;2\n",
        "a\tb\n1.234\t0,5\n", "a;b\n1,234;0.5\n", "a\n1,234\n"}) {
    expect_refused(text, {"a"}, "line 2, column 1 (\"a\"): \"1");
    expect_refused(text, {"a"}, "ambiguous");
  }
  for (const char* cell : {"1.234,5", "1,234.5", "1.234.567", "1 234", "1'234.5"}) {
    expect_refused(fmt::format("a;b\n{};1\n", cell), {"a"}, "has thousands separators");
  }
}

TEST(Refusals, AnIntegerThatMustBeExact) {
  const Source exact{.exact_integers = true};
  for (const char* cell : {"9007199254740993", "-9007199254740993", "+018446744073709551615"})
    EXPECT_THAT(error_of(fmt::format("a\n1\n{}\n", cell), {"a"}, exact), HasSubstr("no double"));
  expect_read("a\n-9007199254740994\n9007199254740993.0\n1e23\n", "a", {-0x1p53 - 2, 0x1p53, 1e23},
              exact);
}

TEST(Refusals, WhatIsNoTable) {
  using namespace std::string_view_literals;
  for (const char* text : {"", "\n\n", "# note\n", "a,b\n"}) expect_refused(text, {}, "no rows");
  expect_refused("\xff\xfex\0\n\0001\0"sv, {}, "UTF-16");
  expect_refused("PK\3\4\24\0\0"sv, {}, "binary");

  const ScratchFile file("");
  const auto open = [&] { Table table({file.path()}); };
  std::filesystem::remove(file.path());
  EXPECT_THAT(error_from(open), HasSubstr("No such file"));
  std::filesystem::create_directory(file.path());
  EXPECT_THAT(error_from(open), HasSubstr("Is a directory"));
  std::filesystem::remove(file.path());
  ASSERT_EQ(::mkfifo(file.path().c_str(), 0600), 0);
  EXPECT_THAT(error_from(open), HasSubstr("is a pipe"));
}

/// Lets the process grow by 64 MiB, and no more, during each test.
class Limits : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(::getrlimit(RLIMIT_AS, &before_), 0);
    if (SANITIZED) return;  // A sanitizer holds on to freed memory.
    rlim_t pages = 0;
    ASSERT_TRUE(std::ifstream("/proc/self/statm") >> pages);
    const rlimit cap{pages * ::getpagesize() + (64 << 20), before_.rlim_max};
    ASSERT_EQ(::setrlimit(RLIMIT_AS, &cap), 0);
  }
  void TearDown() override { ::setrlimit(RLIMIT_AS, &before_); }

  /// The error for a file that goes on after `start` with a hole, which takes no disk space.
  static std::string error_with_size(const std::string& start, std::uint64_t bytes) {
    const ScratchFile file("#" + std::string(5000, ' ') + "\n" + start);
    std::filesystem::resize_file(file.path(), bytes);
    return error_from([&] { Table(Source{file.path()}).scan({0}, {}); });
  }

  static std::string repeated(std::string_view piece, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += piece;
    return text;
  }

 private:
  rlimit before_{};
};

TEST_F(Limits, FileSize) {
  EXPECT_THAT(error_with_size("a\n1\n", limits::file_bytes + 1), HasSubstr("256 GiB"));
}

TEST_F(Limits, LineLength) {
  for (const std::string& start : {std::string(), std::string("\""), repeated("1.5\n", 5000)}) {
    EXPECT_THAT(error_with_size(start, std::uint64_t{8} << 30), HasSubstr("limit of 4 MiB"));
  }
}

TEST_F(Limits, QuotedField) {
  expect_refused("a,t\n1,x\n2,\"y\n" + repeated("3,z\n", 300'000) + "4,z\"\n", {"a"}, "1 MiB");
}

TEST_F(Limits, Columns) {
  const std::string row = repeated("0.5,", limits::columns - 1) + "7";
  EXPECT_EQ(values_of(row + "\n" + row, {"100000"}), (Values{7, 7}));
  expect_refused(row + ",8\n", {"1"}, "limit of 100000 columns");
}

TEST_F(Limits, Rows) {
  const ScratchFile file("1\n2\n3\n");
  Table table({file.path()});
  table.scan({0}, {}, 3);
  EXPECT_THAT(error_from([&] { table.scan({0}, {}, 2); }), HasSubstr("limit of 2 rows"));
}

TEST_F(Limits, ScanHoldsNeitherTheFileNorItsValues) {
  const ScratchFile file("");
  const std::string rows = repeated("0.125,2.5,-3.25,4.75\n", 10'000);
  for (int i = 0; i < 400; ++i) std::ofstream(file.path(), std::ios::app) << rows;
  Table table({file.path()});
  table.scan({0, 1, 2, 3}, {});
  EXPECT_EQ(table.rows(), 4'000'000);
  EXPECT_LT(table.serialize().size(), 64 << 10);
}

}  // namespace
}  // namespace prodstream::detail::table
