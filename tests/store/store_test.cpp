// What is stored comes back.

#include <boost/algorithm/string/replace.hpp>

#include "tests/store/samples.hpp"

namespace prodstream::detail {
namespace {

using enum Existing;
using std::filesystem::exists;

class StoreTest : public WithOutput {};

TEST_P(StoreTest, EveryKindOfStreamReadsBackFromTheResult) {
  std::vector streams = all_streams();
  streams.push_back(plain_stream(GetParam() == "h5" ? 140'001 : 25'000, "several chunks"));
  streams.push_back(all_streams()[4]);
  streams.back().name = "m\xfcller";
  streams.back().states = 20'000;
  run(refuse, streams);
  EXPECT_FALSE(exists(journal));
  Store store(path, resume);
  for (const StreamInfo& info : streams) EXPECT_EQ(open_checked(store, info), info.states);
}

TEST_P(StoreTest, AResumeWithNothingToDoClearsAwayAHalfWrittenFile) {
  run(refuse, {plain_stream(20)});
  const auto before = files();
  write_file(with_suffix(path, ".partial"), "half");
  write_file(with_suffix(journal, ".partial"), "half");
  run(resume, {plain_stream(20)});
  EXPECT_EQ(files(), before);
}

TEST_P(StoreTest, AJobWithoutStatesLeavesNothing) {
  run_until(refuse, plain_stream(5), 0, Commit::failed);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_P(StoreTest, TheJournalCountsWhenItIsAheadOfTheResult) {
  run_until(refuse, plain_stream(20), 8);
  Store(path, resume).export_journal();
  std::filesystem::remove(journal);
  run_until(resume, plain_stream(20), 12);
  EXPECT_EQ(stored_states(plain_stream(20)), 12);
}

TEST_P(StoreTest, AJobMayGainStreamsButNotLoseThem) {
  const std::vector both{plain_stream(8, "first"), plain_stream(9, "second")};
  run(refuse, {both[0]});
  run(resume, both);
  const auto before = files();
  EXPECT_THAT([&] { run(resume, {both[0]}); }, fails_with("'second', which this job"));
  EXPECT_THAT([&] { run(resume, {both[1], both[0]}); }, fails_with("the name changed"));
  EXPECT_EQ(files(), before);
}

TEST_P(StoreTest, TextThatIsNotUtf8IsToldApart) {
  for (std::string StreamInfo::* text : {&StreamInfo::key, &StreamInfo::name, &StreamInfo::data}) {
    StreamInfo info = plain_stream(8);
    info.*text = "m\xfcller";
    run(overwrite, {info});
    EXPECT_EQ(stored_states(info), 8);
    info.*text = "m\xf6ller";
    EXPECT_THAT([&] { std::ignore = stored_states(info); }, fails_with("changed from 'm\xfcller'"));
  }
}

TEST_P(StoreTest, AnyStreamMayGrowButNoneMayShrink) {
  run(refuse, {plain_stream(8, "first"), plain_stream(9, "second")});
  run_until(resume, plain_stream(30, "first"), 12);
  run(resume, {plain_stream(30, "first"), plain_stream(9, "second")});
  EXPECT_TRUE(written().job_complete);
  EXPECT_EQ(stored_states(plain_stream(30, "first")), 30);
  EXPECT_THAT([&] { run(resume, {plain_stream(29, "first")}); }, fails_with("from 30 to 29"));

  StreamInfo model{.name = "scan", .states = 4, .model = "synthetic"};
  run(overwrite, {model});
  model.states = 5;
  run(resume, {model});
  EXPECT_EQ(stored_states(model), 5);
  model.states = 4;
  EXPECT_THAT([&] { run(resume, {model}); }, fails_with("from 5 to 4"));
}

TEST_P(StoreTest, AnOpenEndedStreamEndsWhereItIsClosed) {
  const StreamInfo info = plain_stream(open_ended);
  const auto run_to = [&](std::int64_t states) {
    Store store(path, resume);
    run_stream(store, info, states);
    std::int64_t next = 5;
    store.read(5, 7, checker(info, next));
    EXPECT_EQ(next, 7);
    store.commit(Commit::finished);
  };
  run_until(refuse, info, 8, Commit::failed);
  EXPECT_EQ(written().streams.at(0).info.states, open_ended);
  EXPECT_THAT([&] { run_to(7); }, fails_with("ended after 7 states, but"));
  run_to(8);
  EXPECT_TRUE(written().job_complete);
  const auto stamp = stamp_of(path);
  run_to(8);
  EXPECT_EQ(stamp_of(path), stamp);
  run_to(15);
  EXPECT_EQ(stored_states(plain_stream(15)), 15);
}

TEST_P(StoreTest, EachCommitSoFarLeavesACompleteResult) {
  const std::vector both{plain_stream(8, "first"), plain_stream(9, "second")};
  for (const Existing existing : {refuse, resume}) {
    const auto before = stamp_of(path);
    Store store(path, existing);
    for (const StreamInfo& info : both) {
      run_stream(store, info, info.states);
      store.commit(Commit::so_far);
      EXPECT_TRUE(written().job_complete);
      EXPECT_EQ(written().streams.back().info.name, existing == refuse ? info.name : "second");
    }
    const auto last = stamp_of(path);
    store.commit(Commit::finished);
    EXPECT_EQ(stamp_of(path), existing == refuse ? last : before);
  }
  EXPECT_FALSE(exists(journal));
}

TEST_P(StoreTest, AJobOfManyStreamsEndsWithThemAll) {
  std::vector<StreamInfo> streams;
  {
    Store store(path, refuse);
    while (streams.size() < 120) {
      run_stream(store, streams.emplace_back(plain_stream(2, std::to_string(streams.size()))), 2);
      if (streams.size() < 100) continue;
      store.commit(Commit::so_far);
      EXPECT_GE(written().streams.size(), 100);
    }
    store.commit(Commit::finished);
  }
  EXPECT_EQ(written().streams.size(), 120);
}

TEST_P(StoreTest, TheWorkingFolderMayChange) {
  const auto home = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  EXPECT_NE(fresh_output_path(), fresh_output_path());
  Store store(path.filename(), refuse);
  std::filesystem::current_path(home);
  run_whole(store, {plain_stream(3)});
  EXPECT_TRUE(written().job_complete);
}

INSTANTIATE_TEST_SUITE_P(Formats, StoreTest, testing::Values("h5", "csv"));

class CsvTest : public WithOutput {};

TEST_P(CsvTest, AHeadingIsNeverAFormulaOrLikeAnother) {
  run(refuse, {sample_streams()[1], all_streams()[4]});
  EXPECT_THAT(read_file(path),
              testing::StartsWith("state,km/h,\"'=a,\"\"b\"\"\",größe,value,log_abs\n"));
  EXPECT_THAT(read_file(folder / "out.fit.csv"),
              testing::StartsWith("state,value_,m\xfc,value,log_abs,gene_value,gene_log_abs,"
                                  "d/dmu_value,'=prior_value,'=prior_log_abs\n"));
}

TEST_P(CsvTest, WindowsLineEndsChangeNothing) {
  run(refuse, {plain_stream(20)});
  write_file(path, boost::replace_all_copy(read_file(path), "\n", "\r\n"));
  EXPECT_EQ(stored_states(plain_stream(20)), 20);
}

TEST_P(CsvTest, ALaterFormatIsRefused) {
  run(refuse, {plain_stream(20)});
  write_file(with_suffix(path, ".json"), R"({"format_version": 3})");
  EXPECT_THAT([&] { Store(path, resume); }, fails_with("has format version 3"));
}

INSTANTIATE_TEST_SUITE_P(Formats, CsvTest, testing::Values("csv"));

}  // namespace
}  // namespace prodstream::detail
