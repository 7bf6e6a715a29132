#include "aggregator/control/call_barrier.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace prodstream::detail {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(CallBarrier, IsCompleteExactlyWhenEveryLivingWorkerHasCalled) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> ranks(2 + random() % 8);
    std::iota(ranks.begin(), ranks.end(), 1);
    std::vector<int> living(ranks.size());
    std::iota(living.begin(), living.end(), 0);
    CallBarrier calls(ranks);
    for (int round = 0; round < 4; ++round) {
      std::vector<int> awaited = living;
      while (!awaited.empty()) {
        ASSERT_FALSE(calls.complete());
        ASSERT_EQ(calls.awaited_workers(), awaited);
        const bool dies = living.size() > 1 && random() % 5 == 0;
        const int worker =
            dies ? living[random() % living.size()] : awaited[random() % awaited.size()];
        if (dies) {
          calls.lose(worker);
          std::erase(living, worker);
        } else {
          calls.add(worker, protocol::Close{{}, static_cast<double>(worker)});
        }
        std::erase(awaited, worker);
      }
      ASSERT_TRUE(calls.complete() && calls.is<protocol::Close>());
      std::vector<int> callers;
      for (const auto& close : calls.take<protocol::Close>()) {
        callers.push_back(static_cast<int>(close.computing_seconds));
      }
      ASSERT_EQ(callers, living);
    }
  }
}

TEST(CallBarrier, NamesRanksThatDisagree) {
  const std::vector ranks{4, 5, 6};
  const auto after_a_sync = [&](const CallBarrier::Call& call) {
    return [&ranks, call] {
      CallBarrier calls(ranks);
      calls.add(2, protocol::Sync{});  // A rank of width 0 has no position.
      calls.add(0, protocol::Sync{{10, 10, 77}});
      calls.add(1, call);
      calls.require_none_past(11);
    };
  };
  EXPECT_THAT(after_a_sync(protocol::Finish{}),
              ThrowsMessage<Error>(HasSubstr("rank 5 finished the job while rank 6 synced")));
  EXPECT_THAT(
      after_a_sync(protocol::Sync{{12, 12, 77}}),
      ThrowsMessage<Error>(HasSubstr("rank 5 synced after 12 states, but rank 4 after 10")));
  EXPECT_THAT(after_a_sync(protocol::Sync{{10, 10, 78}}),
              ThrowsMessage<Error>(HasSubstr("rank 5 pushed other parameters than rank 4")));
  EXPECT_THAT(after_a_sync(protocol::Sync{{10, 10, 77}}),
              ThrowsMessage<Error>(HasSubstr("another has pushed 11")));
}

}  // namespace
}  // namespace prodstream::detail
