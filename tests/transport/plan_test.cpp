#include "aggregator/control/plan.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "merge/node_merge.hpp"

namespace prodstream::detail {
namespace {

StreamPlan plan(int workers, int group_size, const protocol::Open& open, std::int64_t memory,
                std::int64_t block = 0) {
  std::vector<int> ranks(workers);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<std::vector<int>> groups((workers + group_size - 1) / group_size);
  for (const int worker : ranks) groups[worker / group_size].push_back(worker);
  return plan_stream(std::vector(workers, open), ranks, groups, memory, block);
}

protocol::Open pushing(std::int64_t states, Fold fold = Fold::automatic, Op op = Op::product) {
  return {.info = {.op = op, .states = states, .total_width = -1},
          .fold = fold,
          .widths = {50},
          .rings_id = 1};
}

TEST(Plan, BuffersFitTheirLimitsAndEachOther) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](std::initializer_list<int> values) {
    return values.begin()[random() % values.size()];
  };
  for (int trial = 0; trial < 300; ++trial) {
    const std::int64_t memory = std::int64_t{pick({32, 256})} << 20;
    const protocol::Open open =
        pushing(pick({0, 1, 7, 1000, 100'000'000}), random() % 4 == 0 ? Fold::off : Fold::on,
                random() % 2 == 0 ? Op::sum : Op::product);
    const StreamPlan made =
        plan(pick({1, 2, 15, 500}), pick({1, 4, 128, 1024}), open, memory, pick({0, 0, 1, 61}));
    SCOPED_TRACE(trial);
    EXPECT_LE(made.window.bytes(), memory + 256 * (std::ssize(made.sources) + 1));
    // What the rule against deadlock needs.
    EXPECT_GE(made.ring_states, made.step);
    EXPECT_GE(made.window_states, made.ring_states);
    EXPECT_EQ(made.ring_states % made.step, 0);
    EXPECT_EQ(made.window_states % made.step, 0);
    EXPECT_GE(made.extra_states, made.step);
    EXPECT_EQ(made.extra_states % made.step, 0);
    for (const SourcePlan& source : made.sources) {
      const std::int64_t rings = NodeMerge::bytes_for(source.shape, std::ssize(source.ranks),
                                                      made.ring_states, made.extra_states);
      EXPECT_LE(rings, NodeMerge::ring_bytes);
      EXPECT_LE(rings + source.shape.extent(made.window_states).bytes(), 30 << 20);
      EXPECT_LE(made.step * 8 * source.shape.doubles(0), 56 << 10);
    }
  }
}

TEST(Plan, SourcesGrowWithTheNodesAndNotWithTheRanks) {
  const StreamPlan made = plan(10'000, 125, pushing(1'000'000), 256 << 20);
  EXPECT_EQ(made.sources.size(), 80);
  EXPECT_EQ(made.info.total_width, 500'000);
  EXPECT_FALSE(plan(500, 500, pushing(1'000'000), 256 << 20).needs_reducer());
}

TEST(Plan, AGradientWithItsHessianIsMerged) {
  protocol::Open open = pushing(1'000'000, Fold::automatic, Op::sum);
  for (int output = 0; output < 1500; ++output)
    open.info.named_outputs.push_back({std::to_string(output), Op::sum});
  open.widths.assign(1500, 1);
  for (const int ranks : {4, 16, 32}) {
    const StreamPlan made = plan(ranks, ranks, open, 256 << 20);
    ASSERT_EQ(made.sources.size(), 1);
    const RowShape& shape = made.sources.front().shape;
    EXPECT_LE(NodeMerge::bytes_for(shape, ranks, made.ring_states, made.extra_states) +
                  made.window.bytes(),
              32 << 20);
  }
  EXPECT_TRUE(plan(128, 128, open, 256 << 20).too_large_to_merge);
}

TEST(Plan, ASumsStepsBetweenNodesAreAsLongAsAProducts) {
  EXPECT_EQ(plan(8, 1, pushing(1'000'000, Fold::automatic, Op::sum), 256 << 20).step,
            plan(8, 1, pushing(1'000'000), 256 << 20).step);
}

TEST(Plan, WithoutSharedMemoryEachRankIsASource) {
  protocol::Open open = pushing(1000);
  open.rings_id = Memory::unshared;
  EXPECT_EQ(plan(6, 3, open, 1 << 20).sources.size(), 6);
}

TEST(Plan, AModelsWindowFitsTheMemory) {
  for (const std::int64_t shards : {1, 500}) {
    const StreamPlan made =
        plan(500, 500, {.info = {.states = 1'000'000'000, .total_width = 25'000}, .shards = shards},
             32 << 20);
    EXPECT_LE(made.window.bytes(), 32 << 20);
    EXPECT_GE(made.window_states, made.block_states);
  }
}

TEST(Plan, TooLittleMemoryIsNamed) {
  EXPECT_THAT(
      [] { plan(500, 500, pushing(9, Fold::off), 1000); },
      testing::ThrowsMessage<Error>(testing::HasSubstr("raise --memory, or let the workers fold")));
}

}  // namespace
}  // namespace prodstream::detail
