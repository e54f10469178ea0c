#include "src/suites/schedule/reorder/methods.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "src/base/random.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/reorder/by_weight.h"
#include "src/suites/schedule/reorder/ready_by_size.h"
#include "src/suites/schedule/reorder/ready_queue.h"
#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule {
namespace {

std::string order(std::string_view method, std::string_view lines, const Settings& settings = {}) {
  const Graph graph = sketch(lines);
  return names(graph, (*find_method(method))(Plan(graph), settings).order);
}

StopReason first_stop(std::string_view method, std::string_view lines, const Settings& settings = {}) {
  const Graph graph = sketch(lines);
  return (*find_method(method))(Plan(graph), settings).stops.at(0).reason;
}

constexpr std::string_view kTwoBranches = "A -> a:9\nB -> b:8\nC a -> c:1\nD b -> d:1\nE c d -> e:1";

TEST(Sorts, FinishABranchOrALevelFirst) {
  EXPECT_EQ(order("lpmf", kTwoBranches), "B D A C E");
  EXPECT_EQ(order("dfs", kTwoBranches), "B D A C E");
  EXPECT_EQ(order("bfs", kTwoBranches), "A B C D E");
  EXPECT_EQ(order("reorder_for_peak_memory", kTwoBranches), "B D A C E");
}

TEST(Lpmf, TakesWhatIsNeededSoonestAboveTheThreshold) {
  EXPECT_EQ(order("lpmf", kTwoBranches, Settings().set(Setting::kSizeThreshold, 7)), "A C B D E");
}

TEST(Sorts, DoNotRecurse) {
  Draft draft;
  BufferId last = kNoBuffer;
  for (Bytes size = 200'000; size > 0; --size) {
    const BufferId made = draft.add_buffer(size);
    draft.nodes.push_back({{}, {std::exchange(last, made)}, {}, {made}});
  }
  const Graph graph = draft.build();
  for (const char* method : {"lpmf", "bfs", "dfs"})
    EXPECT_EQ((*find_method(method))(Plan(graph)).order, starting_order(graph));
}

TEST(ReadyQueue, GivesTheLeastWhateverTheOrderOfArrival) {
  Random random(1);
  ReadyQueue<std::uint64_t> queue;
  std::set<std::uint64_t> expected;
  for (std::uint64_t i = 0; i < 5000 || !expected.empty(); ++i) {
    if (i < 5000 && (expected.empty() || random.percent(52))) {
      const std::uint64_t item = (random.percent(70) ? i : random.below(i + 9)) << 16 | i;
      queue.push(item);
      expected.insert(item);
    } else {
      ASSERT_EQ(queue.pop(), expected.extract(expected.begin()).value());
    }
    ASSERT_EQ(queue.empty(), expected.empty());
  }
}

TEST(ByWeight, SortsOnEveryBitAndKeepsTies) {
  Random random(1);
  for (std::size_t bits = 0; bits < 64; ++bits) {
    IdVector<NodeId, std::uint64_t> weights(5 * bits);
    for (std::uint64_t& weight : weights) weight = random.below(5) << random.below(bits + 1);
    Order expected;
    for (const NodeId node : weights.ids()) expected.push_back(node);
    std::ranges::sort(expected, {}, [&](NodeId node) { return std::pair(weights[node], node); });
    const auto places = places_by_weight(weights);
    for (std::size_t place = 0; place < expected.size(); ++place) ASSERT_EQ(places[expected[place]], place);
  }
}

TEST(ReadyBySize, ChoosesAsAScanWouldBeforeAndAfterItPlantsItsTree) {
  Random random(1);
  Draft draft;
  while (draft.nodes.size() < 1500) draft.nodes.push_back({{}, {}, {}, {draft.add_buffer(random.below(40))}});
  const Graph graph = draft.build();
  const Plan plan(graph);
  ReadyBySize ready(plan);
  std::map<NodeId, Bytes> growths;
  std::size_t most_ready = 0;
  for (std::uint32_t added = 0; added < plan.size() || !growths.empty();) {
    if (added < plan.size() && (growths.empty() || random.percent(55))) {
      const auto node = static_cast<NodeId>(added++ * 7 % plan.size());
      ready.add(node, growths[node] = static_cast<Bytes>(random.below(9)) - 4);
      most_ready = std::max(most_ready, growths.size());
      continue;
    }
    auto& [any, growth] = *std::next(growths.begin(), random.below(growths.size()));
    ready.lower(any, growth -= random.below(3));
    const auto best_for = [&](Bytes room) {
      const auto rank = [&](const auto& one) {
        return std::tuple(std::max(plan.allocates[one.first], room), one.second);
      };
      return std::ranges::min_element(growths, {}, rank)->first;
    };
    ASSERT_EQ(ready.smallest_size(), plan.allocates[best_for(0)]);
    const auto room = static_cast<Bytes>(random.skewed(0, 45));
    const bool by_name = random.percent(10);
    const NodeId leaving = by_name ? any : best_for(room);
    if (by_name) ready.remove(leaving);
    ASSERT_TRUE(by_name || ready.take_best(room) == leaving);
    growths.erase(leaving);
  }
  EXPECT_GT(most_ready, 2 * ReadyBySize::kMostScanned);
}

TEST(ReadyBySize, RanksTheLargestGrowthsAndKeepsEachSizeApart) {
  Draft draft;
  for (Bytes size = 0; size < 100; ++size) draft.nodes.push_back({{}, {}, {}, {draft.add_buffer(size << 48)}});
  const Graph graph = draft.build();
  const Plan plan(graph);
  ReadyBySize ready(plan);
  for (const NodeId node : graph.nodes()) ready.add(node, index_of(node) % 2 == 0 ? kMaxTotalBytes : -kMaxTotalBytes);
  for (std::size_t odd = 1; odd < 50; odd += 2) ASSERT_EQ(index_of(ready.take_best(Bytes{49} << 48)), odd);
  for (std::size_t even = 0; even < 50; even += 2) ASSERT_EQ(index_of(ready.take_best(Bytes{49} << 48)), even);
  for (std::size_t unfit = 50; unfit < 100; ++unfit) ASSERT_EQ(index_of(ready.take_best(Bytes{49} << 48)), unfit);
}

constexpr std::string_view kOneCollective = R"(
  A compute@5 -> a:1
  C collective@4 -> c:1
  W wait c -> w=c
  B compute@5 -> b:1
  Z -> z:99)";

TEST(Overlap, MovesCommunicationApart) {
  EXPECT_EQ(order("raise_comms", kOneCollective), "C A W B Z");
  EXPECT_EQ(order("sink_waits", kOneCollective), "A C B Z W");
  EXPECT_EQ(order("reorder_compute_for_overlap", kOneCollective), "C A B Z W");
  EXPECT_EQ(order(kRaiseMethod, kOneCollective), "C A W B Z");
  EXPECT_EQ(order(kSinkMethod, kOneCollective), "A C B Z W");
  // Holding c through Z would raise the peak by a byte.
  EXPECT_EQ(order("simple_overlap", kOneCollective), "C A B W Z");
  EXPECT_EQ(first_stop(kSinkMethod, kOneCollective, Settings().set(Setting::kSinkBudget, 0)), StopReason::kBudget);
}

TEST(Iterative, StopsOnceTheCollectiveIsHidden) {
  const Settings timed = Settings().set(Setting::kSinkUsesRuntimes, 1).set(Setting::kCommMultiplier, 0.5);
  EXPECT_EQ(order(kSinkMethod, kOneCollective, timed), "A C B W Z");
  EXPECT_EQ(first_stop(kSinkMethod, kOneCollective, timed), StopReason::kHidden);
  EXPECT_EQ(order(kSinkMethod, kOneCollective, Settings().set(Setting::kSinkLimit, 0)), "A C W B Z");
}

TEST(Iterative, StopsAtAnEdgeThatGuardsAValue) {
  EXPECT_EQ(first_stop(kRaiseMethod, "A -> a:1\nC collective ~a -> c:1\nZ -> z:9"), StopReason::kValueGuard);
  EXPECT_EQ(first_stop(kSinkMethod, "C collective -> c:1\nW wait c -> w=c\nA ~w -> a:0"), StopReason::kValueGuard);
}

TEST(Iterative, TakesProducersAlongButNotAGemm) {
  EXPECT_EQ(order(kRaiseMethod, "A -> a:1\nP -> p:1\nC collective p -> c:1\nZ -> z:9"), "P C A Z");
  EXPECT_EQ(order(kRaiseMethod, "A -> a:1\nP gemm -> p:1\nC collective p -> c:1\nZ -> z:9"), "A P C Z");
}

TEST(Iterative, PassesACollectiveOnlyIfAllowed) {
  constexpr std::string_view kChained = "C collective -> c:1\nD collective ~c -> d:1\nZ -> z:9";
  EXPECT_EQ(order(kRaiseMethod, kChained), "D C Z");
  EXPECT_EQ(order(kRaiseMethod, kChained, Settings().set(Setting::kRaiseUnsafe, 0)), "C D Z");
}

}  // namespace
}  // namespace peakfuzz::schedule
