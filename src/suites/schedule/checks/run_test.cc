#include "src/suites/schedule/checks/run.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>

#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Judges made-up answers about one graph.
class Checks : public testing::Test {
 protected:
  std::vector<std::string> verdict(std::string_view order, Promises promises = {}) {
    answer.order = order_of(graph, order);
    Truth truth(graph);
    CheckCounts counts;
    const Request request = {.graph = &graph, .method = "m"};
    schedule::Run run = {truth, request, answer, promises, counts, {}};
    check_run(run);
    failures = run.failures;
    std::vector<std::string> checks;
    checks.reserve(failures.size());
    for (const Failure& failure : failures) checks.push_back(failure.cause.check + (failure.hazard ? "?" : ""));
    return checks;
  }

  void move(std::size_t from, std::string_view order, const Timeline& timeline, Bytes predicted, bool taken = true) {
    answer.moves.add(
        {.from = from, .order = order_of(graph, order), .timeline = timeline, .taken = taken, .predicted = predicted});
  }

  Graph graph = sketch(R"(
    A -> a:4
    C collective -> c:2
    D collective ~c -> d:1
    W wait c -> w=c
    B ~a -> b:1)");
  Answer answer;
  std::vector<Failure> failures;
};

TEST_F(Checks, JudgeAnOrder) {
  EXPECT_THAT(verdict("C A D B W"), IsEmpty());
  EXPECT_THAT(verdict("A C D W"), ElementsAre("permutation"));
  EXPECT_THAT(verdict("A C D W W"), ElementsAre("permutation"));
  EXPECT_THAT(verdict("A C D W stranger"), ElementsAre("permutation"));
  EXPECT_THAT(verdict("A W C D B"), ElementsAre("dependency"));
  EXPECT_THAT(verdict("B A C D W"), ElementsAre("ordering"));
  EXPECT_THAT(verdict("A D C W B"), ElementsAre("collective-order"));
  EXPECT_THAT(verdict("A D C W B", {.may_reorder_collectives = true}), ElementsAre("collective-order?"));
  EXPECT_THAT(verdict("C A D W B", {.budget = 0.5}), IsEmpty());
  EXPECT_THAT(verdict("C A D W B", {.budget = 0.49}), ElementsAre("budget"));
}

TEST_F(Checks, HoldAllTheOutputsOfAFusedKernelAtOnce) {
  answer.fused = {{0, 1}};
  EXPECT_THAT(verdict("A C D W B", {.budget = 0.5}), IsEmpty());
  EXPECT_THAT(verdict("A C D W B", {.budget = 0.49}), ElementsAre("budget"));
  EXPECT_THAT(verdict("A C D W B", {.budget = 0.49, .may_pass_budget = true}), ElementsAre("budget?"));
  EXPECT_THAT(verdict("A B C D W"), ElementsAre("dependency"));
}

TEST_F(Checks, JudgeABaselineAndATimelineThatWasBuiltStepByStep) {
  answer.timeline = {{4, 0}, {2, 2}, {3, 2}, {2, 0}, {1, 0}};
  answer.baseline = 4;
  EXPECT_THAT(verdict("A C D W B"), IsEmpty());
  answer.baseline = 3;
  EXPECT_THAT(verdict("A C D W B"), ElementsAre("estimate?"));
  answer.baseline = 5;
  answer.timeline[2].after_free = 3;
  EXPECT_THAT(verdict("A C D W B"), ElementsAre("drift", "estimate"));
}

TEST_F(Checks, PassARightMove) {
  move(0, "C A", {{2, 2}, {6, 2}}, 6);
  EXPECT_THAT(verdict("C A D W B"), IsEmpty());
}

TEST_F(Checks, SeeDriftFarFromTheMove) {
  move(0, "C A", {{2, 2}, {6, 2}, {3, 2}, {2, 0}, {1, 1}}, 6);
  ASSERT_THAT(verdict("C A D W B"), ElementsAre("drift"));
  EXPECT_EQ(failures[0].cause.symptom, "the tracked memory is wrong: too high after freeing, outside the move");
  EXPECT_EQ(evidence_as<FigureEvidence>(failures[0]).value_or(FigureEvidence{}).step, 4);
}

TEST_F(Checks, SeeADriftThatALaterMoveHeals) {
  move(0, "C A", {{2, 2}, {6, 2}}, 6);
  move(0, "A C", {{4, 0}, {2, 2}, {3, 3}}, 4);
  move(2, "D", {{3, 2}}, 0);
  ASSERT_THAT(verdict("A C D W B"), ElementsAre("drift"));
  EXPECT_EQ(evidence_as<OrderEvidence>(failures[0]).value_or(OrderEvidence{}).move, 2);
}

TEST_F(Checks, SeeAMovedStepWhoseFiguresWereNotUpdated) {
  move(0, "C A", {{2, 2}}, 6);
  EXPECT_THAT(verdict("C A D W B"), ElementsAre("drift"));
}

TEST_F(Checks, SeeAMoveThatBreaksTheOrderUnlessItIsDeclined) {
  for (const auto& [order, check] : {std::pair("W D C", "dependency"),
                                     {"D D", "permutation"},
                                     {"B D", "permutation"},
                                     {"stranger", "permutation"}}) {
    answer.clear();
    move(1, order, {}, 99, false);
    move(0, "C A", {{2, 2}, {6, 2}}, 6);
    EXPECT_THAT(verdict("C A D W B"), IsEmpty()) << order;
    answer.clear();
    move(1, order, {}, 99);
    EXPECT_THAT(verdict("A C D W B"), ElementsAre(check)) << order;
  }
}

TEST_F(Checks, SeeAMispredictionOfADeclinedMove) {
  move(0, "C A", {}, 7, false);
  EXPECT_THAT(verdict("A C D W B"), ElementsAre("prediction"));
}

TEST_F(Checks, TraceABrokenBudgetToItsMisprediction) {
  move(0, "C A", {{2, 2}, {6, 2}}, 4);
  ASSERT_THAT(verdict("C A D W B", {.budget = 0}), ElementsAre("prediction", "budget"));
  EXPECT_EQ(failures[1].root, failures[0].cause);
}

TEST_F(Checks, SeeAGuardThatALaterMoveMends) {
  answer.moves.add({.order = order_of(graph, "B A C D W"), .tracked = false});
  answer.moves.add({.order = order_of(graph, "A C D W B"), .tracked = false});
  EXPECT_THAT(verdict("A C D W B"), ElementsAre("ordering"));
}

TEST_F(Checks, CallAWrongStartAnEstimateAndNotDrift) {
  answer.start = {{5, 1}, {3, 3}, {4, 3}, {3, 1}, {2, 1}};
  move(0, "C A", {{3, 3}, {7, 3}}, 7);
  EXPECT_THAT(verdict("C A D W B"), ElementsAre("estimate"));
}

}  // namespace
}  // namespace peakfuzz::schedule
