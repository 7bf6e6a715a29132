#include "merge/node_merge.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <random>
#include <thread>

#include "common/transport/blame.hpp"
#include "common/transport/owned_ring.hpp"
#include "kernels/simd.hpp"

namespace prodstream::detail {
namespace {

using Take = NodeMerge::Take;
constexpr std::int64_t origin = 7;

/// Members that sum: member m gives state * (m + 1), unless a test says otherwise.
struct Group : Outlet {
  Group(int count, std::int64_t step, std::int64_t steps, std::int64_t states, Op op = Op::sum)
      : route{.shape = {{{op, 1}}}, .step = step, .ring_states = step * steps},
        memory(
            Memory::allocate(NodeMerge::control_bytes +
                             NodeMerge::bytes_for(route.shape, count, step * steps, step * steps))),
        merged(route.shape, origin, states),
        times_delivered(origin + states),
        next(count, origin) {
    for (int member = 0; member < count; ++member) route.ranks.push_back(10 + member);
    for (int member = 0; member < count; ++member) {
      members.emplace_back(memory.data(), route, 0, origin, member);
    }
  }

  bool push(int member, std::optional<double> value = {}) {
    const std::int64_t state = next[member];
    if (state == std::ssize(times_delivered)) return false;
    if (state >= members[member].released() + route.ring_states) return false;
    const double term = value.value_or(static_cast<double>(state * (member + 1)));
    kernels::fold(route.shape.parts[0].op, {&term, nullptr, 1, 1}, 1,
                  members[member].own_ring().at(0, state));
    members[member].publish(++next[member]);
    return true;
  }

  bool has_room(std::int64_t /*end*/) override { return open; }
  const Ring& place(Range /*range*/) override {
    if (meanwhile) meanwhile();
    return *merged;
  }
  void deliver(Range range) override {
    for (std::int64_t state = range.first; state < range.end; ++state) ++times_delivered[state];
  }
  void all_delivered(std::int64_t end) override {
    if (end > origin) {
      EXPECT_EQ(times_delivered[end - 1], 1);
    }
  }

  void expect_sums() {
    const auto count = std::ssize(members);
    for (std::int64_t state = origin; state < std::ssize(times_delivered); ++state) {
      ASSERT_EQ(times_delivered[state], 1) << state;
      ASSERT_EQ(merged->at(0, state).values[0], state * count * (count + 1) / 2) << state;
    }
  }

  protocol::Route route;
  Memory memory;
  OwnedRing merged;
  std::vector<std::atomic<int>> times_delivered;
  std::vector<std::int64_t> next;
  std::vector<NodeMerge> members;
  std::function<void()> meanwhile;  ///< Runs between a claim and its merge.
  bool open = true;
};

TEST(NodeMerge, MergesEachStateOnceHoweverClaimsOvertakeEachOther) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    Group group(1 + below(5), 1 + below(6), 1 + below(5), 100);
    std::vector<bool> busy(group.members.size());
    const auto act = [&] {
      const int member = below(static_cast<int>(busy.size()));
      if (busy[member] || (below(3) > 0 && group.push(member))) return;
      busy[member] = true;
      group.open = below(4) > 0;
      group.members[member].relay(group, below(4) > 0 ? Take::whole_step : Take::whatever_is_ready);
      busy[member] = false;
    };
    group.meanwhile = [&] {
      for (int left = below(30); left > 0; --left) act();
    };
    for (int turn = 0; group.members[0].released() < origin + 100; ++turn) {
      ASSERT_LT(turn, 100'000) << "stuck with seed " << seed;
      act();
    }
    group.expect_sums();
  }
}

TEST(NodeMerge, HoldsBetweenThreads) {
  constexpr std::int64_t states = 20'000;
  Group group(4, 8, 4, states);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int member = 0; member < 4; ++member) {
      threads.emplace_back([&group, member] {
        while (group.members[member].released() < origin + states) {
          if (group.push(member)) continue;
          if (!group.members[member].relay(group, Take::whatever_is_ready))
            std::this_thread::yield();
        }
      });
    }
  }
  group.expect_sums();
}

TEST(NodeMerge, NamesWhoIsBehindAndWhoIsStuckInAMerge) {
  Group group(3, 2, 2, 10);
  for (const int member : {0, 0, 2, 2, 2}) group.push(member);
  EXPECT_FALSE(group.members[0].relay(group, Take::whatever_is_ready));
  EXPECT_THAT(group.members[0].laggards(), testing::ElementsAre(11));
  EXPECT_EQ(group.members[0].furthest(), origin + 3);
  group.push(1);
  EXPECT_FALSE(group.members[0].relay(group, Take::whole_step));
  group.meanwhile = [&] { EXPECT_THAT(group.members[0].laggards(), testing::ElementsAre(12)); };
  EXPECT_TRUE(group.members[2].relay(group, Take::whatever_is_ready));
}

TEST(NodeMerge, BlamesTheRanksBehindANan) {
  const auto blame_for = [](std::array<double, 4> values) {
    Group group(4, 1, 1, 1, Op::product);
    for (int member = 0; member < 4; ++member) group.push(member, values.at(member));
    group.members[3].relay(group, Take::whole_step);
    const Blame blame = Blame::of(group.merged->at(0, origin).values);
    return std::array<std::uint64_t, 4>{blame.first, blame.last, blame.count, blame.met};
  };
  EXPECT_THAT(blame_for({0, NAN, 2, NAN}), testing::ElementsAre(11, 13, 2, 0));
  EXPECT_THAT(blame_for({0, 3, HUGE_VAL, 1}), testing::ElementsAre(10, 12, 2, 1));
}

}  // namespace
}  // namespace prodstream::detail
