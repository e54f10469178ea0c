#include "src/suites/schedule/oracle/optimum.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "properties/samples.h"
#include "src/base/clock.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/effort.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/oracle/pin_search.h"
#include "src/suites/schedule/oracle/problem.h"
#include "src/suites/schedule/oracle/step_search.h"

namespace peakfuzz::schedule::oracle {
namespace {

constexpr double kNoHurry = 600;

Graph any_graph(std::size_t most_nodes, std::uint64_t index) {
  Random random(most_nodes, index);
  const Sample sample = draw_sample(most_nodes, random);
  return index % 3 == 0 ? with_stated_sizes(sample.graph(), random) : sample.graph();
}

// The first step whose node runs before one that it depends on. If there is none, the size of the order.
std::size_t first_broken_step(const Order& order, const std::vector<Edge>& all) {
  IdVector<NodeId, std::size_t> step_of(order.size());
  for (std::size_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
  std::size_t first = order.size();
  for (const Edge& edge : all) {
    if (step_of[edge.earlier] > step_of[edge.later]) first = std::min(first, step_of[edge.later]);
  }
  return first;
}

// Shares nothing with the solver: the oracle measures every permutation that honours the edges.
Bytes least_by_enumeration(const Graph& graph) {
  Memory memory(graph);
  const std::vector<Edge> all = edges(graph);
  Order order = starting_order(graph);
  Bytes least = kUnbounded;
  do {
    if (const std::size_t broken = first_broken_step(order, all); broken < order.size()) {
      // Skips to the last permutation that starts like this one.
      std::sort(order.begin() + broken + 1, order.end(), std::greater());
    } else {
      least = std::min(least, memory.peak(order));
    }
  } while (std::ranges::next_permutation(order).found);
  return least;
}

testing::AssertionResult has_peak(const Graph& graph, const Order& order, Bytes peak) {
  if (!std::ranges::is_permutation(order, starting_order(graph)) ||
      first_broken_step(order, edges(graph)) < order.size())
    return testing::AssertionFailure() << "not a valid order of " << graph_text(graph);
  const Bytes actual = Memory(graph).peak(order);
  if (actual == peak) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the peak is " << actual << ", not " << peak << ", in " << graph_text(graph);
}

// The forward search settles most graphs before the others get a turn, so each is also run alone.
std::vector<Bounds> by_each_search(const Graph& graph, std::uint64_t steps) {
  const Problem problem = *Problem::of(graph);
  std::vector<Bounds> results;
  const auto run = [&](auto decide) {
    Bounds& bounds = results.emplace_back(starting_order(graph), Memory(graph).peak(starting_order(graph)), 0);
    Effort effort(kNoHurry, steps);
    while (!bounds.met() && !effort.exhausted())
      decide(bounds.lower + (bounds.upper - bounds.lower - 1) / 2, bounds, effort);
  };
  for (const auto from : {StepSearch::From::kFirstStep, StepSearch::From::kLastStep}) {
    StepSearch search(problem, from);
    run([&](Bytes limit, Bounds& bounds, Effort& effort) { search.decide(limit, bounds, effort); });
  }
  PinSearch pins(problem);
  run([&](Bytes limit, Bounds& bounds, Effort& effort) { pins.decide(limit, bounds, effort); });
  run([&](Bytes /*limit*/, Bounds& bounds, Effort& effort) {
    pins.pin_each(bounds, effort);
    if (!bounds.met()) pins.decide(bounds.upper - 1, bounds, effort);
  });
  return results;
}

TEST(Optimum, EqualsEnumeration) {
  for (std::uint64_t i = 0; i < 5000; ++i) {
    const Graph graph = any_graph(9, i);
    const Bytes least = least_by_enumeration(graph);
    const Optimum found = optimum(graph, {}, {.seconds = kNoHurry});
    ASSERT_TRUE(found.proved && found.lower_bound == found.peak) << graph_text(graph);
    ASSERT_TRUE(has_peak(graph, found.order, least));
    ASSERT_EQ(found.peak, least) << graph_text(graph);
    for (const Bounds& alone : by_each_search(graph, 100'000'000)) {
      ASSERT_TRUE(has_peak(graph, alone.order, least));
      ASSERT_TRUE(alone.lower == least && alone.upper == least) << graph_text(graph);
    }
  }
}

TEST(Optimum, TheSearchesAgreeBeyondEnumeration) {
  for (std::uint64_t i = 0; i < 600; ++i) {
    const Graph graph = any_graph(i % 2 == 0 ? 30 : 100, i);
    const Optimum found = optimum(graph, {}, {.seconds = kNoHurry, .steps = 2'000'000});
    ASSERT_TRUE(has_peak(graph, found.order, found.peak));
    for (const Bounds& alone : by_each_search(graph, 200'000)) {
      ASSERT_TRUE(has_peak(graph, alone.order, alone.upper));
      ASSERT_LE(std::max(alone.lower, found.lower_bound), std::min(alone.upper, found.peak)) << graph_text(graph);
    }
  }
}

TEST(Optimum, ItsBoundsHoldWhereverItIsStopped) {
  int unproved = 0;
  for (std::uint64_t i = 0; i < 300; ++i) {
    const Graph graph = any_graph(40, i);
    const Optimum best = optimum(graph, {}, {.seconds = kNoHurry, .steps = 10'000'000});
    for (std::uint64_t steps = 0; steps < 50'000; steps = 2 * steps + 100) {
      const Optimum early = optimum(graph, {}, {.seconds = kNoHurry, .steps = steps});
      ASSERT_TRUE(has_peak(graph, early.order, early.peak));
      ASSERT_LE(early.lower_bound, best.peak) << graph_text(graph);
      ASSERT_EQ(early.proved, early.lower_bound == early.peak);
      if (!early.proved) ++unproved;
    }
  }
  EXPECT_GT(unproved, 0);
}

// Two values of 8 bytes, each summed to 1. The starting order makes both before it sums either.
Graph two_sums() {
  return parse_graph(R"({"format": "peakfuzz.graph", "version": 1, "outputs": ["c", "d"], "nodes": [
    {"name": "A", "outputs": [{"name": "a", "size": 8}]},
    {"name": "B", "outputs": [{"name": "b", "size": 8}]},
    {"name": "C", "reads": ["a"], "outputs": [{"name": "c", "size": 1}]},
    {"name": "D", "reads": ["b"], "outputs": [{"name": "d", "size": 1}]}]})",
                     "two sums")
      .graph;
}

TEST(Optimum, StartsFromTheBestValidHint) {
  const Order good = {NodeId{1}, NodeId{3}, NodeId{0}, NodeId{2}};
  const std::vector<Order> bad = {
      {}, {NodeId{2}, NodeId{0}, NodeId{3}, NodeId{1}}, {NodeId{0}, NodeId{0}, NodeId{0}, NodeId{0}}, {kNoNode}};
  EXPECT_EQ(optimum(two_sums(), std::span(&good, 1), {.steps = 0}).order, good);
  EXPECT_EQ(optimum(two_sums(), bad, {.steps = 0}).peak, 17);
  EXPECT_EQ(optimum(two_sums(), bad).peak, 10);
}

TEST(Optimum, OfNoNodesIsZero) {
  const Optimum found = optimum(Draft().build(), {});
  EXPECT_TRUE(found.proved && found.peak == 0 && found.order.empty());
}

TEST(Optimum, StopsWhenTimeIsUp) { EXPECT_FALSE(optimum(two_sums(), {}, {.seconds = 0}).proved); }

TEST(OptimumDeathTest, StopsWhenInterrupted) {
  // This runs in a process of its own, since interrupted() stays true once it is set.
  const auto interrupt_and_solve = [] {
    catch_interrupts();
    std::raise(SIGINT);
    std::_Exit(optimum(two_sums(), {}).proved ? 1 : 0);
  };
  EXPECT_EXIT(interrupt_and_solve(), testing::ExitedWithCode(0), "");
}

TEST(Optimum, DoesNotExpandALongChainOfMutationsThatFree) {
  Draft draft;
  BufferId last = kNoBuffer;
  for (int i = 0; i < 4500; ++i) {
    const BufferId name = draft.add_buffer(1);
    draft.buffers[name].mutates = last;
    draft.buffers[name].size_alloc = draft.buffers[name].size_free = 1;
    draft.nodes.push_back({.outputs = {name}});
    last = name;
  }
  const Graph graph = draft.build();
  EXPECT_FALSE(Problem::of(graph).has_value());
  const Optimum found = optimum(graph, {});
  EXPECT_TRUE(found.peak == 4500 && !found.proved);
}

}  // namespace
}  // namespace peakfuzz::schedule::oracle
