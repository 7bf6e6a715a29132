#include "aggregator/scheduler/scheduler.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "prodstream/error.hpp"

namespace prodstream::detail {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr PieceTimes quick{.computing = 1e-6};

std::vector<Piece> assign(Scheduler& scheduler, double now) {
  std::vector<Piece> pieces;
  scheduler.assign(now, pieces);
  return pieces;
}

TEST(Scheduler, NoStatesNeedNoPieces) {
  Scheduler scheduler({.workers = 3, .shards = 2});
  EXPECT_THAT(assign(scheduler, 0), IsEmpty());
  EXPECT_EQ(scheduler.finished(), 0);
  EXPECT_THAT(scheduler.awaited_workers(), IsEmpty());
}

TEST(Scheduler, AWorkerMayAskForALargerFirstPiece) {
  Scheduler scheduler({.workers = 3,
                       .states = 999,
                       .window = 999,
                       .largest_piece = 50,
                       .hints = {{.first_piece = 32}, {.first_piece = 64}}});
  EXPECT_THAT(assign(scheduler, 0),
              ElementsAre(FieldsAre(0, 0, 0, 32), FieldsAre(0, 0, 32, 32), FieldsAre(1, 0, 64, 50),
                          FieldsAre(1, 0, 114, 50), FieldsAre(2, 0, 164, 1)));
}

TEST(Scheduler, NobodyGetsASecondLargePieceAtAnothersCost) {
  const WorkerHints gpu{.first_piece = 32, .uses_gpu = true};
  Scheduler scheduler(
      {.workers = 2, .states = 64, .window = 64, .largest_piece = 64, .hints = {gpu, gpu}});
  EXPECT_THAT(assign(scheduler, 0), ElementsAre(FieldsAre(0, 0, 0, 32), FieldsAre(1, 0, 32, 32)));
}

TEST(Scheduler, ReservesStepInForAGpuThatStallsDiesOrFails) {
  const auto work_after = [](const std::function<void(Scheduler&)>& event, double time) {
    Scheduler scheduler({.workers = 2,
                         .states = 900,
                         .window = 900,
                         .largest_piece = 400,
                         .hints = {{.first_piece = 0}, {.first_piece = 400, .uses_gpu = true}}});
    EXPECT_THAT(assign(scheduler, 0),
                ElementsAre(FieldsAre(1, 0, 0, 400), FieldsAre(1, 0, 400, 400)));
    event(scheduler);
    return assign(scheduler, time);
  };
  EXPECT_THAT(work_after([](Scheduler&) {}, 1), IsEmpty());
  EXPECT_THAT(work_after([](Scheduler&) {}, 11), ElementsAre(FieldsAre(0, 0, 0, 1)));
  EXPECT_THAT(work_after([](Scheduler& it) { it.lose(1); }, 1), ElementsAre(FieldsAre(0, 0, 0, 1)));
  EXPECT_THAT(work_after(&Scheduler::call_reserves, 1), ElementsAre(FieldsAre(0, 0, 800, 1)));
}

TEST(Scheduler, PiecesStayShortWhileAGpuMayBeAboutToShowItsSpeed) {
  const auto second_piece = [](bool gpu) {
    Scheduler scheduler({.workers = 2,
                         .states = 1'000'000,
                         .window = 1'000'000,
                         .largest_piece = 10'000,
                         .hints = {{.first_piece = 100}, {.uses_gpu = gpu}}});
    assign(scheduler, 0);
    scheduler.complete(0, {0, 0.01}, 0.01);
    return assign(scheduler, 0.01).at(0).states;
  };
  EXPECT_EQ(second_piece(true), 40);
  EXPECT_EQ(second_piece(false), 800);
}

TEST(Scheduler, ALoneWorkersPiecesStayLongTowardsTheEnd) {
  Scheduler scheduler({.workers = 1,
                       .states = 1200,
                       .window = 1200,
                       .largest_piece = 1200,
                       .hints = {{.first_piece = 200}}});
  const auto first_pieces = assign(scheduler, 0);
  scheduler.complete(0, {0, 0.2}, 0.2);
  EXPECT_EQ(assign(scheduler, 0.2).at(0).states, (1200 - 200 * std::ssize(first_pieces)) / 4);
}

TEST(Scheduler, StartsWithOneStateEachAfterTheStoredOnes) {
  Scheduler scheduler({.workers = 3,
                       .shards = 2,
                       .first_state = 7,
                       .states = 99,
                       .window = 50,
                       .largest_piece = 50});
  EXPECT_THAT(assign(scheduler, 0),
              ElementsAre(FieldsAre(0, 0, 7, 1), FieldsAre(1, 1, 7, 1), FieldsAre(2, 0, 8, 1)));
  EXPECT_THAT(scheduler.awaited_workers(), ElementsAre(0, 1));
  scheduler.complete(0, quick, 0);
  EXPECT_EQ(scheduler.finished(), 7);
  EXPECT_THAT(scheduler.awaited_workers(), ElementsAre(1));
  scheduler.complete(1, quick, 0);
  EXPECT_EQ(scheduler.finished(), 8);
}

TEST(Scheduler, AFullWindowWaitsForRetire) {
  Scheduler scheduler({.states = 5, .window = 1});
  assign(scheduler, 0);
  scheduler.complete(0, quick, 0);
  EXPECT_THAT(assign(scheduler, 100), IsEmpty());
  scheduler.retire(1);
  EXPECT_THAT(assign(scheduler, 100), ElementsAre(FieldsAre(0, 0, 1, 1)));
}

TEST(Scheduler, AStalledFirstPieceGoesToAnotherAndCountsOnce) {
  Scheduler scheduler({.workers = 2, .states = 2, .window = 1});
  EXPECT_THAT(assign(scheduler, -50), ElementsAre(FieldsAre(0, 0, 0, 1)));
  EXPECT_THAT(assign(scheduler, -49.9), IsEmpty());
  EXPECT_THAT(assign(scheduler, -40), ElementsAre(FieldsAre(1, 0, 0, 1)));
  EXPECT_THAT(scheduler.awaited_workers(), ElementsAre(0, 1));
  scheduler.complete(1, quick, -40);
  scheduler.complete(0, quick, -40);
  EXPECT_EQ(scheduler.finished(), 1);
}

TEST(Scheduler, ALostWorkersShardGoesToAnotherAtOnce) {
  Scheduler scheduler({.workers = 2, .shards = 2, .states = 1});
  assign(scheduler, 0);
  scheduler.complete(1, quick, 0);
  scheduler.lose(0);
  scheduler.lose(0);
  scheduler.complete(0, quick, 0);
  EXPECT_EQ(scheduler.finished(), 0);
  EXPECT_THAT(assign(scheduler, 0), ElementsAre(FieldsAre(1, 0, 0, 1)));
}

TEST(Scheduler, RefusesABadPlan) {
  const auto refusal = [](const Scheduler::Plan& plan) {
    return [=] { const Scheduler scheduler(plan); };
  };
  EXPECT_THAT(refusal({.workers = 0}), ThrowsMessage<Error>(HasSubstr("workers (0)")));
  EXPECT_THAT(refusal({.window = 0}), ThrowsMessage<Error>(HasSubstr("window (0)")));
  EXPECT_THAT(refusal({.first_state = 2, .states = 1}),
              ThrowsMessage<Error>(HasSubstr("state 2 of 1")));
  EXPECT_THAT(refusal({.shards = 1 << 16, .states = std::int64_t{1} << 47}),
              ThrowsMessage<Error>(HasSubstr("the limit")));
}

TEST(Scheduler, RefusesCallsOutOfTurn) {
  Scheduler scheduler({.states = 1});
  EXPECT_THROW(scheduler.complete(0, quick, 0), Error);
  EXPECT_THROW(scheduler.lose(1), Error);
  EXPECT_THROW(scheduler.retire(1), Error);
  assign(scheduler, 0);
  EXPECT_THROW(scheduler.complete(0, {.computing = std::nan("")}, 0), Error);
}

}  // namespace
}  // namespace prodstream::detail
