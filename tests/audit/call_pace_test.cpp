#include "models/driver/call_pace.hpp"

#include <gtest/gtest.h>

namespace prodstream::detail {
namespace {

TEST(CallPace, ShortensCallsUntilTheCostlyStatesArePassed) {
  CallPace pace;
  EXPECT_FALSE(pace.record(1, 1e-5, 1000, 1000));
  EXPECT_TRUE(pace.record(1, 0.05, 1000, 20));
  for (int call = 0; call < 4; ++call) {
    EXPECT_EQ(pace.limit(), 5);
    pace.record(5, 1e-5, 1000, 1000);
  }
  EXPECT_GT(pace.limit(), 1000);
}

TEST(CallPace, KeepsThemShortWhileStatesStayCostly) {
  CallPace pace;
  pace.record(1, 1e-5, 100, 100);
  pace.record(1, 3, 100, 100);
  for (int call = 0; call < 500; ++call) pace.record(1, 2, 100, 100);
  EXPECT_EQ(pace.limit(), 1);
}

TEST(CallPace, LeavesAModelAloneWhoseCostIsInTheCallItself) {
  CallPace pace;
  for (const double seconds : {0.2, 0.5, 0.3}) EXPECT_FALSE(pace.record(1, seconds, 1000, 1000));
}

TEST(CallBudget, GivesAFewCallsAndThenItsShare) {
  CallBudget budget(24, 0.01);
  int calls = 0;
  for (int batch = 0; batch < 10'000; ++batch) {
    budget.earn(1e-4);
    calls += budget.spend(1e-5) ? 1 : 0;
  }
  EXPECT_NEAR(calls, 24 + 1000, 2);
  CallBudget costly(24, 0.01);
  for (const bool granted : {true, true, false}) EXPECT_EQ(costly.spend(0.2), granted);
}

}  // namespace
}  // namespace prodstream::detail
