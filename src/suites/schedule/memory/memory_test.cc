#include <gtest/gtest.h>

#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"
#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule {
namespace {

// A and B share x, so whichever runs later frees it.
constexpr std::string_view kShared = R"(
  input x:8
  A x -> a:1
  B x -> b:2
  C b -> c:4
  D a c -> d:16
  return d)";

TEST(Estimate, GivesPairsStepsAndWindows) {
  const Graph graph = sketch(kShared);
  const Plan plan(graph);
  const Order order = starting_order(graph);
  const Timeline timeline = estimate_timeline(plan, order);
  EXPECT_EQ(timeline, (Timeline{{9, 9}, {11, 3}, {7, 5}, {21, 16}}));
  EXPECT_EQ(estimate_steps(plan, order), (std::vector<Bytes>{9, 11, 7, 21}));
  EXPECT_EQ(window_peak(timeline, {0, 2}), 11);
}

TEST(Tracker, HandsABufferToThePassedNodeAndBack) {
  const Graph graph = sketch(kShared);
  const Plan plan(graph);
  IncrementalTracker tracker;
  tracker.start(plan);
  const Timeline start = tracker.timeline();

  const Preview& raised = tracker.preview({{0, 2}, Direction::kRaise});
  EXPECT_EQ(raised.peak, 14);  // x now lives through C.
  EXPECT_EQ(tracker.timeline(), start);
  tracker.commit(raised);
  EXPECT_EQ(names(graph, tracker.order()), "B C A D");
  EXPECT_EQ(tracker.timeline(), (Timeline{{10, 10}, {14, 12}, {13, 5}, {21, 16}}));

  tracker.commit(tracker.preview({{0, 2}, Direction::kSink}));
  EXPECT_EQ(tracker.timeline(), start);
}

TEST(Budget, AllowsItsLimitExactly) {
  EXPECT_FALSE(exceeds_budget(12, 10, 0.2));
  EXPECT_TRUE(exceeds_budget(13, 10, 0.2));
  EXPECT_TRUE(exceeds_budget(kMaxTotalBytes, kMaxTotalBytes - 1, 0));
}

}  // namespace
}  // namespace peakfuzz::schedule
