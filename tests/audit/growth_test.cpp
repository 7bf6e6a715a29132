#include <gtest/gtest.h>

#include "common/stream_info.hpp"

namespace prodstream::detail {
namespace {

StreamInfo scan_of(const std::vector<Axis>& grid) {
  StreamInfo info{.states = 1, .model = "m", .grid = grid};
  for (const Axis& axis : grid) info.states *= axis.count;
  return info;
}

bool grows(const std::vector<Axis>& from, const std::vector<Axis>& to) {
  return can_extend(scan_of(to), scan_of(from));
}

TEST(Growth, AGridMustKeepItsPointsFirst) {
  const Axis fixed{7, 7, 1};
  const Axis other{0, 1, 3};
  EXPECT_TRUE(grows({{0, 0.9, 10}, other}, {{0, 1.2, 13}, other}));
  EXPECT_TRUE(grows({fixed, {5, -1, 7}}, {fixed, {5, -3, 9}}));
  EXPECT_TRUE(grows({fixed, other}, {{7, 8, 2}, other}));
  EXPECT_TRUE(grows({{1e-3, 10, 5, true}}, {{1e-3, 1000, 7, true}}));

  EXPECT_FALSE(grows({other, {0, 9, 10}}, {other, {0, 12, 13}}));
  EXPECT_FALSE(grows({{0, 9, 10}, other}, {{0, 12, 13}, {0, 2, 3}}));
  EXPECT_FALSE(grows({{0, 9, 10}}, {{0, 9, 19}}));
  EXPECT_FALSE(grows({{0, 9, 10}}, {{-3, 9, 13}}));
  EXPECT_FALSE(grows({{0, 12, 13}}, {{0, 9, 10}}));
  EXPECT_FALSE(grows({{1, 4, 3}}, {{1, 8, 4, true}}));
}

TEST(Growth, NothingButTheStatesMayChange) {
  const StreamInfo stored{.states = 5, .model = "m", .state_table = "a"};
  EXPECT_TRUE(can_extend({.states = 6, .model = "m", .state_table = "b"}, stored));
  EXPECT_FALSE(can_extend({.states = 5, .model = "m", .state_table = "b"}, stored));
  EXPECT_FALSE(can_extend({.states = 6, .model = "m", .data = "x", .state_table = "b"}, stored));
  EXPECT_FALSE(can_extend({.states = 6, .model = "m", .grid = {{0, 1, 6}}}, stored));
}

}  // namespace
}  // namespace prodstream::detail
