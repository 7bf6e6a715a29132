#include "worker/stream/sync_cursor.hpp"

#include <gtest/gtest.h>

#include "prodstream/error.hpp"

namespace prodstream::detail {
namespace {

std::int64_t sync(SyncCursor& cursor, std::int64_t next_state = 0) {
  cursor.advance(cursor.plain_end(next_state));
  return cursor.synced();
}

TEST(SyncPoints, AreSeldomStoredAndStayShort) {
  SyncPoints even;
  int writes = 0;
  for (int count = 0; count < 1000; ++count) writes += even.add(10) ? 1 : 0;
  EXPECT_EQ(writes, 10);
  EXPECT_TRUE(even.add(0));
  EXPECT_EQ(even.text(), "10x1000 0x1");

  SyncPoints uneven;
  for (int states = 1; states < 10'000; ++states) uneven.add(states);
  const SyncPoints read(uneven.text());
  EXPECT_EQ(read.expected(255), 256);
  EXPECT_EQ(read.expected(256), std::nullopt);
}

TEST(SyncCursor, GivesAResumedLoopItsStoredGenerations) {
  SyncCursor cursor(42, "5x1 0x1 10x2");
  for (const std::int64_t end : {5, 5, 15, 25, 35}) EXPECT_EQ(sync(cursor), end);
  cursor.require_all_replayed();
  EXPECT_EQ(sync(cursor, 45), 45);
}

TEST(SyncCursor, GivesAllThatIsStoredOnceIfThereAreNoGenerations) {
  for (const char* stored : {"", "0x1 10x3", "30x1"}) {
    SyncCursor cursor(27, stored);
    EXPECT_EQ(sync(cursor), 27);
    cursor.require_all_replayed();
    EXPECT_THROW(sync(cursor), Error);
  }
}

TEST(SyncCursor, RefusesWhatTheStoredRunDoesNotTell) {
  SyncCursor early(27, "10x3");
  sync(early);
  EXPECT_THROW(early.require_all_replayed(), Error);
  SyncCursor uneven(27, "10x1 ?");
  sync(uneven);
  EXPECT_THROW(sync(uneven), Error);
}

}  // namespace
}  // namespace prodstream::detail
