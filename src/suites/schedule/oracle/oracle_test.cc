#include "src/suites/schedule/oracle/oracle.h"

#include <gtest/gtest.h>

#include <utility>

#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule::oracle {
namespace {

Timeline timeline(std::string_view lines) {
  const Graph graph = sketch(lines);
  return Memory(graph).timeline(starting_order(graph));
}

TEST(Oracle, CountsOnlyFreeableInputsThatAreRead) {
  EXPECT_EQ(timeline("input x:1\ninput unread:10\nweight w:100\nA ~unread -> a:1000\nB x w -> b:0"),
            (Timeline{{1001, 1}, {1, 0}}));
}

TEST(Oracle, NeverFreesWhatIsReturned) {
  EXPECT_EQ(timeline("A -> a:1\nB a -> b:2\nreturn a"), (Timeline{{1, 1}, {3, 1}}));
}

TEST(Oracle, LetsAnAfterEdgeKeepNothingAlive) {
  EXPECT_EQ(timeline("A -> a:1\nB ~a -> b:2"), (Timeline{{1, 0}, {2, 0}}));
}

TEST(Oracle, KeepsStorageAliveThroughItsNamesButNotAnInput) {
  EXPECT_EQ(timeline("input x:8\nA -> a:1\nM a x -> m=a y=x\nN m -> n=m\nB n y -> b:0\nreturn n"),
            (Timeline{{9, 9}, {9, 1}, {1, 1}, {1, 0}}));
}

TEST(Oracle, LetsANameThatNothingReadsKeepNothingAlive) {
  // N reads the storage as `a`, so the name `m` that it mutates has no reader, and frees its stated bytes at once.
  Draft draft(sketch("M -> a:0 m=a\nN a -> n=m"));
  Draft::Buffer& name = draft.buffers[BufferId{1}];
  name.size_alloc = name.size_free = 4;
  const Graph graph = draft.build();
  EXPECT_EQ(Memory(graph).timeline(starting_order(graph)), (Timeline{{4, 0}, {0, 0}}));
}

TEST(Oracle, FollowsALongChainOfMutations) {
  Draft draft(sketch("A -> a:7"));
  for (BufferId name{0}; draft.nodes.size() < 300'000;) {
    const BufferId target = std::exchange(name, draft.add_buffer(0));
    draft.buffers[name].mutates = target;
    draft.nodes.push_back({{}, {target}, {}, {name}});
  }
  const Graph graph = draft.build();
  Timeline expected(graph.node_count(), {7, 7});
  expected.back().after_free = 0;
  EXPECT_TRUE(Memory(graph).timeline(starting_order(graph)) == expected);
}

TEST(Oracle, AllocatesMembersWithTheirOutermostTuple) {
  EXPECT_EQ(timeline("T -> t:tuple\nU t -> u:tuple<t\nA u -> a:1<u\nB t -> b:2<t"),
            (Timeline{{3, 3}, {3, 3}, {3, 2}, {2, 0}}));
}

TEST(Oracle, ForgivesRoundingInABudgetAndNothingMore) {
  EXPECT_EQ(allowance(100, 0.29), 129);
  EXPECT_EQ(allowance(9, 0.2), 10);
  EXPECT_EQ(allowance(kMaxTotalBytes - 1, 0), kMaxTotalBytes - 1);
}

std::vector<EdgeKind> after_bonds(std::string_view lines) {
  std::vector<EdgeKind> bonds;
  for (const Edge& edge : edges(sketch(lines))) {
    if (edge.kind != EdgeKind::kRead) bonds.push_back(edge.kind);
  }
  return bonds;
}

TEST(Edges, TellCollectiveOrderFromAGuard) {
  using enum EdgeKind;
  EXPECT_EQ(after_bonds("weight x:1\nC collective x -> c:1\nD collective x ~c -> d:1"), std::vector{kCollectiveOrder});
  EXPECT_EQ(after_bonds("weight x:1\nC collective x -> c:1\nD collective x ~c -> d=x"), std::vector{kValueGuard});
  EXPECT_EQ(after_bonds("A -> a:1\nD collective ~a -> d:1"), std::vector{kValueGuard});
  EXPECT_EQ(after_bonds("C collective -> c:1\nW wait c -> w=c\nD collective ~w -> d:1"),
            (std::vector{kWaitOrder, kCollectiveOrder}));
}

}  // namespace
}  // namespace peakfuzz::schedule::oracle
