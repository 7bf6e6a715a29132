// What could be read in two ways is refused, and the option that the message names settles it.
#include "tests/table/helpers.hpp"

namespace prodstream::detail::table {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Ambiguities, NumbersThatMayBeNames) {
  for (const std::string head :
       {"country,2019,2020", "dose,10,20", ",5,7", "%,5,7", "nm,400.5,410.5"}) {
    expect_settled(head + "\nA,79.5,1.5\nB,54.25,2.5\nC,74.5,3.5\n", "2", "--header 1",
                   {.header = 1});
  }
  expect_settled("0,1\n1,79.5\n2,54.25\n3,74.5\n", "1", "--header 1", {.header = 1});
  expect_settled("0,1,2\n4,0,1\n2,2,7\n", "0", "--header 1", {.header = 1}, {4, 2});
  expect_settled("0\n79.5\n54.25\n74.5\n", "0", "--header 1", {.header = 1});
  expect_settled("id,2019\n1,79.5\n2,54.25\n3,74.5\n", "2019", "--header 1", {.header = 1});
  expect_settled("town;2019\nA;3\nB;5\n", "2019", "--header 1", {.header = 1}, {3, 5});
  expect_settled("People,,\ntown,2019,2020\nA,3,1\nB,5,2\n", "2", "line 1", {.header = 2}, {3, 5});
  expect_settled("town,a,b\n,2019,2020\nA,3,1\nB,5,2\n", "a", "--lines 3:", {.first_line = 3},
                 {3, 5});
  expect_settled("\"7\",\"5\"\n4,1\n6,2\n", "7", "--header 1", {.header = 1}, {4, 6});
}

TEST(Ambiguities, TitlesWithNumbers) {
  for (const std::string title : {"Run 12", "3 2", "2024 7"}) {
    expect_settled(title + "\n1.5 79.5\n2.5 54.25\n3.5 74.5\n", "2",
                   "--lines 2:", {.first_line = 2});
  }
  expect_settled("% 3\n1 79.5\n2 54.25\n3 74.5\n", "2", "--lines 2:", {.first_line = 2});
  expect_settled("% rows 3\n1 2 79.5\n2 2 54.25\n3 2 74.5\n", "3", "line 1", {.comment = "%"});
  expect_settled("Old Faithful\nRun 12\n1 79.5\n2 54.25\n3 74.5\n", "2",
                 "--lines 3:", {.first_line = 3});
  expect_settled("3\n79.5\n54.25\n74.5\n", "1", "--lines 2:", {.first_line = 2});
  expect_settled("Run 12\n\nA 79.5\nB 54.25\nC 74.5\n", "2", "--lines 2:", {.first_line = 2});
  expect_settled("New York 5\nRome 3\nOslo 4\n", "2", "line 1", {.first_line = 2}, {3, 4});
  expect_settled("0 1\n1 0\n1 1\n", "1", "--lines 1: if it is data", {.first_line = 1}, {0, 1, 1});
  expect_read("0 1\n1 0\n1 1\n", "1", {0, 1, 1}, {.header = 0});
}

TEST(Ambiguities, OrdinaryFirstRowsAreData) {
  expect_read("1,2,3\n4,5,6\n7,8,9\n", "1", {1, 4, 7});
  expect_read("0 0\n0.5 0.25\n1.5 2.25\n2.5 6.25\n", "2", {0, 0.25, 2.25, 6.25});
  expect_read("2019 3\n2020 5\n2021 4\n", "2", {3, 5, 4});
  expect_read("79\n54.25\n74.5\n", "1", {79, 54.25, 74.5});
  expect_read("1e9\n1\n2\n5\n", "1", {1e9, 1, 2, 5});
  expect_read("0\n3\n1\n", "1", {0, 3, 1});
  expect_read("79.5 # checked\n54.25\n74.5\n", "1");
  expect_read("1,79.5 # checked\n2,54.25\n3,74.5\n", "2");
}

TEST(Ambiguities, TwoLinesOfNames) {
  const char* text = "t,x\ns,m\n1,79.5\n2,54.25\n3,74.5\n";
  expect_settled(text, "x", "--header 1 --lines 3:", {.header = 1, .first_line = 3});
  expect_settled(text, "2", "--header 2", {.header = 2});

  expect_read("t,x\n(s),[m]\n1,79.5\n2,54.25\n3,74.5\n", "x");
}

TEST(Ambiguities, ATitleThatHasAWordForEachColumn) {
  const std::string rows = "10.5 7 79.5\n11.5 2 54.25\n12.5 9 74.5\n";
  for (const std::string head :
       {"# Background counts removed\n#\n# 1 day [d]\n# 2 channel\n# 3 counts [ct]\n",
        "# raw counts only\n# Column 3: counts\n", "# raw counts only\n# made on 3 May\n",
        "# 1 day\n# 2 channel\n# 3 counts\n# Background counts removed\n",
        "# day channel counts\n# Background counts removed.\n",
        "Background counts removed\n# day channel counts\n"}) {
    EXPECT_THAT(error_of(head + rows, {"counts"}), HasSubstr("could be a title")) << head;
    expect_read(head + rows, "3");
  }
  EXPECT_THAT(error_of("raw counts only\n3 counts [ct]\n" + rows, {"counts"}, {.first_line = 3}),
              HasSubstr("could be a title"));
  expect_settled("# day channel counts\n# run 5\n" + rows, "counts", "--header 1", {.header = 1});
  for (const char* head :
       {"# Background counts removed\n# day channel counts\n#\n\n", "# Day channel counts\n",
        "# Background counts removed\nday channel counts\n# all counts here\n",
        "# day channel counts\n# 9.5 1 3\n", "# day channel counts\n# [d] [-] [ct]\n"}) {
    expect_read(head + rows, "counts");
  }
}

TEST(Ambiguities, AWordInAColumnThatIsNotUsed) {
  for (const char* text :
       {"t x site n\n1.5 79.5 k \\nodata\n2.5 54.25 j 0.17\n3.5 74.5 j 0.15\n",
        "n,x\nfew,79.5\n5,54.25\n6,74.5\n", "# t n x\n1 lost 79.5\n2 5 54.25\n3 6 74.5\n"}) {
    expect_read(text, "x");
    EXPECT_THAT(error_of(text, {"n"}), HasSubstr("is not a number"));
  }
  expect_settled("Old Faithful data\ntown 2019 all\nA 79.5 1\nB 54.25 2\nC 74.5 3\n", "2",
                 "--header 2", {.header = 2});
}

TEST(Ambiguities, ASecondHeaderInAComment) {
  for (const char* text :
       {"# a w\n1 10\n2 20\n# w a\n11 1\n", "# a,w\n1,10\n2,20\n# a,z\n3,30\n",
        "a,w\n1,10\n2,20\n#W,A\n11,1\n", "# a w\n1.5,10\n2.5,20\n# w b\n11,1\n"}) {
    expect_settled(text, "w", "line 4", {.last_line = 3}, {10, 20});
  }
  expect_read("# a w\n1 10\n# a w\n2 20\n# second run\n3 30\n# b w\n4 40\n", "w", {10, 20, 30, 40});
}

TEST(Ambiguities, ASpreadsheetsErrorsStartNoComment) {
  for (const std::string cell : {"####", "###########", "#VALEUR!", "#\u00a1DIV/0!", "#N/D"}) {
    const std::string text = "w,x\n10,79.5\n" + cell + ",54.25\n35,74.5\n";
    expect_settled(text, "w", "--drop-gaps", {.drop_gaps = true}, {10, 35});
    expect_read(text, "x");
  }
  for (const char* text : {"w x\n10 1\n#### 2\n35 3\n", "w\n10\n####\n35\n", "w\n###\n10\n35\n"})
    expect_settled(text, "w", "--comment none", {.comment = "none", .drop_gaps = true}, {10, 35});
  expect_read("####\n# x\n####\n79.5\n### second part\n54.25\n74.5\n", "x");
  expect_read("w,x\n1,79.5\n####,,\n####\n2,54.25\n3,74.5\n", "x");
}

TEST(Ambiguities, ARangeIsNoNumber) {
  EXPECT_THAT(error_of("n,w\n7,99.5-100\n9,100.5-110\n", {"w"}), HasSubstr("is not a number"));
  EXPECT_THAT(error_of("w\n80\n2.5-100\n70.5\n", {"w"}), HasSubstr("could be a range"));
  expect_read("t w\n1 0.25E-99\n2 0.25-100\n", "w", {0.25e-99, 0.25e-100});
  expect_read("w\n0.500000\n0.250000-100\n", "w", {0.5, 0.25e-100});
}

TEST(Ambiguities, Totals) {
  const std::string rows = "site,x\nA,79.5\nB,54.25\nC,74.5\n";
  for (const char* label :
       {"Total", "TOTAL:", "Grand total", "Sum", "Total (all)", "Mean", "\"Summe\""}) {
    expect_settled(rows + label + ",208\n", "x", "--totals skip", {.totals = OnTotal::skip});
  }
  for (const char* last : {"World,208.25", ",208", "Average,69.4", "Average,69.4\nMax,79.5"}) {
    expect_settled(rows + last + "\n", "x", "--lines :4", {.last_line = 4});
  }
  expect_settled("x\n79.5\n54.25\n74.5\n208.25\n", "x", "--lines :4", {.last_line = 4});
  expect_settled("site,x\nWorld,208.25\nA,79.5\nB,54.25\nC,74.5\n", "x",
                 "--lines 3:", {.first_line = 3});
  expect_settled("g,s,x\nN,a,79.5\nN,b,54.25\nN,Total,133.75\nS,c,74.5\n", "x", "line 4",
                 {.totals = OnTotal::skip});
  expect_settled("id x\n1 79.5\n2 54.25\n3 74.5\nTotal 9\n", "x", "line 5",
                 {.totals = OnTotal::skip});
  expect_settled("firm,x\nBP,79.5\nTotal,54.25\nEni,74.5\n", "x", "--totals keep",
                 {.totals = OnTotal::keep});
  expect_read("mark,x\nAverage,79.5\nGood,54.25\nAverage,74.5\n", "x");
  expect_read("x\n1\n2\n3\n6\n", "x", {1, 2, 3, 6});
}

TEST(Ambiguities, TotalsOfRoundedCellsAndBesideNumericLabels) {
  const Values five{12.3, 15.1, 11.8, 14.4, 13};
  const std::string rows = "2019,12.3\n2020,15.1\n2021,11.8\n2022,14.4\n2023,13.0\n";
  for (const char* last : {",66.7", ",13.3", "EU-27,66.7", "2019-23,67"}) {
    expect_settled("year,x\n" + rows + last + "\n", "x", "--lines :6", {.last_line = 6}, five);
  }
  expect_settled("year,x\nAll years,66.5\n" + rows, "x", "--lines 3:", {.first_line = 3}, five);
  expect_settled("x\n33\n17\n25\n12\n14\n100\n", "x", "--lines :6", {.last_line = 6},
                 {33, 17, 25, 12, 14});
  expect_read("x\n1\n2\n4\n8\n16\n32\n64\n128\n", "x", {1, 2, 4, 8, 16, 32, 64, 128});
  expect_read("x\n40.5\n-30\n35.5\n-20\n26.25\n", "x", {40.5, -30, 35.5, -20, 26.25});
  expect_read("year,x\n2019,79.5\n,54.25\n,74.5\n", "x");
}

TEST(Ambiguities, StatisticsUnderTheRows) {
  const std::string rows = "site,x\nA,79.5\nB,54.25\nC,74.5\n";
  expect_settled(rows + "Average,69.4\nStdev,13.4\nMedian,74.5\nMin,54.25\nMax,79.5\nN,3\n", "x",
                 "--lines :4", {.last_line = 4});
  EXPECT_THAT(error_of(rows + "Mean,69.4\nSD,13.4\n", {"x"}, {.totals = OnTotal::skip}),
              HasSubstr("line 6: the row may sum up"));
  expect_read("mark,x\nGood,1\nGood,2\nAverage,3\nAverage,4\nAverage,5\nAverage,6\n", "x",
              {1, 2, 3, 4, 5, 6});
}

TEST(Ambiguities, LabelsThatStartLikeComments) {
  for (const char* text :
       {"s,x\nA1,79.5\n#2,54.25\nA3,74.5\n", "s,x\n#1,79.5\nA2,54.25\nA3,74.5\n",
        "s x\nA1 79.5\nA2 54.25\n#3b 74.5\n", "s;x\nred;79,5\n#ff0000;54,25\ntan;74,5\n",
        "s,x\n#1,79.5\n#2,54.25\n#3,74.5\n", "s,x\n1st,79.5\n#2,54.25\n3rd,74.5\n"}) {
    expect_settled(text, "x", "--comment none", {.comment = "none"});
  }
  expect_read("s,x\nA1,79.5\n#2,1\nA3,54.25\nA4,74.5\n", "x", three, {.comment = "#"});
}

TEST(Ambiguities, ARowCanBeCommentedOut) {
  for (const char* text :
       {"s,x\nA1,79.5\n#A2,1\n# 2,1\nA3,54.25\nA4,74.5\n", "s,x\n1,79.5\n#2,1\n3,54.25\n4,74.5\n",
        "d,x\n2020-01-01,79.5\n#2020-01-02,1\n2020-01-03,54.25\n2020-01-04,74.5\n",
        "# s x\n#1 2\n2 79.5\n3 54.25\n4 74.5\n",
        "s x\nA 79.5\n#3 were lost\nB 54.25\nC 74.5\n#Total 208.25\n"}) {
    expect_read(text, "x");
  }
}

TEST(Ambiguities, DittoMarksLoseNoRows) {
  for (const char* text :
       {"p,x\nbolt,79.5\n\",54.25\n\",74.5\n", "x,p\n79.5,bolt\n54.25,\"\n74.5,\"\n",
        "p x\nbolt 79.5\n \" 54.25\n \" 74.5\n", "p;x\r\nbolt;79,5\r\n\";54,25\r\n\"a b\";74,5\r\n",
        "p\tx\n\"\t79.5\nnut\t54.25\n\"\t74.5", "x, p\n79.5, \"\n54.25, \"\n74.5, \"\n"}) {
    expect_read(text, "x");
  }
  for (const char* text : {"p,x\nbolt,1\n\"big,2\nnut 5\",3\n", "p,x\nbolt,1\n\",2\nnut 5\",3\n"}) {
    EXPECT_THAT(error_of(text, {"x"}), HasSubstr("line 3: quotes join this line and line 4"));
  }
  expect_read("x,note\n79.5,\"one\ntwo, three\"\n54.25,\"\nfour\"\n74.5,\n", "x");
}

TEST(Ambiguities, ThousandsBesideWholeNumbers) {
  for (const char* text : {"x\n800\n2.500\n", "n,x\na,800\nb,2.500\n", "x\ty\n800\t0.5\n2.500\t1\n",
                           "x;y\n800;1\n2.500,0;1\n"}) {
    expect_settled(text, "x", "--decimal comma", {.decimal = ','}, {800, 2500});
  }
  for (const char* text : {"x;y\n800;1\n2,500;1\n", "x,y\n800,1\n\"2,500\",1\n", "x\n800\n2,500\n",
                           "x\ty\n800\t1\n2 500\t1\n"}) {
    expect_settled(text, "x", "--decimal point", {.decimal = '.'}, {800, 2500});
  }
  expect_read("x\n800\n2.500\n", "x", {800, 2.5}, {.decimal = '.'});
  expect_read("x\n800\n2.500\n0.125\n", "x", {800, 2.5, 0.125});
  expect_read("x,y\n2,0.5\n3.333,1\n", "x", {2, 3.333});
  std::string late = "x\n";
  for (int i = 0; i < 20'000; ++i) late += "1.250\n";
  EXPECT_THAT(error_of(late + "7\n", {"x"}), HasSubstr("ambiguous"));
}

TEST(Ambiguities, ACommaThatMaySeparate) {
  expect_settled("1,5\n2,25\n", "1", "--decimal comma", {.decimal = ','}, {1.5, 2.25});
  expect_settled("1,5\n2,25\n", "1", "--separator comma", {.separator = Separator::comma}, {1, 2});
}

TEST(Ambiguities, AdviceNamesTheTablesOwnOptions) {
  EXPECT_THAT(error_of("0 1\n5 6\n", {"1"}, {.prefix = "--states-"}),
              HasSubstr("--states-header 1"));
}

TEST(Published, PreamblesAndDecoratedNames) {
  const std::string rows = "1 79.5\n2 54.25\n3 74.5\n";
  for (const char* head :
       {"#t x bias\n", "# [the time] [x]\n", "'t' 'x'\n", "'the time' 'x'\n", "# columns: t x\n",
        "% t x\n", "time (s) x\n", "t x\n--- ---\n", "=====\nt x\n=====\n",
        "Set: A\n\n3 Observations\n1 Response (x)\nb1 = 500 250\nR2 0.99\n\nData: t x\n"}) {
    expect_read(head + rows, "x");
  }
  expect_read("Name: A.dat\n\nNumber of Observations: 3\n\nData: Y\n-----\n 79.5\n 54.25\n 74.5\n",
              "1");
  expect_read("Made on 3 May\nby the night shift\n" + rows, "2");
  expect_read("[t],[x]\n1,79.5\n2,54.25\n3,74.5\n", "x");
  expect_read("| t | x |\n|---|---|\n| 1 | 79.5 |\n| 2 | 54.25 |\n| 3 | 74.5 |\n", "x");
  std::string preamble;
  for (int i = 0; i < 2000; ++i) preamble += "\"key 7 8\n";
  expect_read(preamble + "t x\n" + rows + "Source: us\n", "x", three,
              {.header = 2001, .last_line = 2004});
}

TEST(Gaps, AreDroppedOnlyOnRequestAndOnlyInUsedColumns) {
  const char* text = "x,y\nNA,1\n79.5,\n,2\n54.25,NA\n?,3\n#N/A,4\n74.5,5\nnan,6\n";
  expect_settled(text, "x", "--drop-gaps", {.drop_gaps = true});
  EXPECT_EQ(values_of(text, {"x", "y"}, {.drop_gaps = true}), (Values{74.5, 5}));
  EXPECT_THAT(error_of("x\n1\n2 kg\n3\n", {"x"}, {.drop_gaps = true}), HasSubstr("line 3"));
  EXPECT_THAT(error_of("x,y\n1,NA\nNA,2\n", {"x", "y"}, {.drop_gaps = true}), HasSubstr("no rows"));
}

TEST(Names, ThatAreNotUtf8StayDistinctAndAreSaidToBeSo) {
  const char* text = "m\xfcller,m\xf6ller\n1,2\n3,4\n";
  expect_read(text, "m\xf6ller", {2, 4});
  EXPECT_THAT(error_of(text, {"m\u00f6ller"}), HasSubstr("\"m\\xf6ller\" (not UTF-8)"));
}

TEST(Report, SaysWhatWasReadAndSkipped) {
  const ScratchFile file("Title\n\nt,x\n1,2.5\n# a\n#b\n2,NA\n3,4.5\n");
  Table table({.name = file.path(), .drop_gaps = true});
  EXPECT_THAT(
      table.scan({1}, {}),
      AllOf(HasSubstr("header: line 3"), HasSubstr("column 2 (\"x\") of 2 rows on lines 4 to 8"),
            HasSubstr("comment (line 5 and 1 more)"), HasSubstr("row with a gap (line 7)"),
            HasSubstr("dropped 1 of 3 rows for their gaps: 1 in column 2 (\"x\")"),
            HasSubstr("above the table: 2 lines")));
  Values again(2);
  Table::deserialize(table.serialize()).read(0, again);
  EXPECT_EQ(again, (Values{2.5, 4.5}));
}

}  // namespace
}  // namespace prodstream::detail::table
