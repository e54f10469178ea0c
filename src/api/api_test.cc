#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "peakfuzz/scheduler.h"

namespace peakfuzz::api {
namespace {

using testing::StartsWith;

Order given(const Graph& graph) {
  Order order(graph.nodes().size());
  std::ranges::iota(order, 0);
  return order;
}

// Depth first from the last node, on `predecessors` alone.
Order latest_first(const Graph& graph) {
  Order order;
  const auto visit = [&](this const auto& self, std::size_t node) -> void {
    if (std::ranges::contains(order, node)) return;
    for (const std::size_t earlier : graph.nodes()[node].predecessors) self(earlier);
    order.push_back(node);
  };
  for (std::size_t node = graph.nodes().size(); node-- > 0;) visit(node);
  return order;
}

// What the comments on Node and Buffer tell a user to do.
std::vector<Step> own_timeline(const Graph& graph, const Order& order) {
  std::vector<std::size_t> last(graph.buffers().size());
  for (std::size_t step = 0; step < order.size(); ++step) {
    for (const std::size_t buffer : graph.nodes()[order[step]].outputs) last[buffer] = step;
    for (const std::size_t buffer : graph.nodes()[order[step]].keeps_alive) last[buffer] = step;
  }
  Bytes live = 0;
  for (const Buffer& buffer : graph.buffers()) live += buffer.producer ? 0 : buffer.allocates;
  std::vector<Step> steps;
  for (const std::size_t node : order) {
    for (const std::size_t buffer : graph.nodes()[node].outputs) live += graph.buffers()[buffer].allocates;
    const Bytes high = live;
    for (std::size_t buffer = 0; buffer < last.size(); ++buffer)
      live -= last[buffer] == steps.size() ? graph.buffers()[buffer].frees : 0;
    steps.push_back({high, live});
  }
  return steps;
}

Result accounted(const Graph& graph) {
  Result result = latest_first(graph);
  result.peak = graph.peak(result.order);
  if (result.order != given(graph)) result.moves.push_back({result.order, own_timeline(graph, result.order)});
  return result;
}

TEST(ApiTest, ThePublicFieldsAreEnoughToPassEveryCheck) {
  for (int seed = 0; seed < 1000; ++seed) ASSERT_EQ(find_fault({"mine", accounted}, Graph::random(seed)), "");
}

// Spoils the right result, and expects that check to fail on a small graph.
void expect_caught(const std::string& check, void (*spoil)(Result&), std::optional<double> budget = std::nullopt) {
  const auto run = [&](const Graph& graph) {
    Result result = accounted(graph);
    spoil(result);
    return result;
  };
  const Scheduler scheduler = {"mine", run, budget};
  for (int seed = 0; seed < 1000; ++seed) {
    if (!find_fault(scheduler, Graph::random(seed)).starts_with(check + " in mine")) continue;
    const Graph small = Graph::parse(minimize(scheduler, Graph::random(seed)).json());
    EXPECT_THAT(find_fault(scheduler, small), StartsWith(check));
    EXPECT_LE(small.nodes().size(), 4) << check;
    return;
  }
  FAIL() << check << " never failed";
}

TEST(ApiTest, EachPartOfAResultIsChecked) {
  expect_caught("permutation", [](Result& result) { result.order.back() = 1'000'000'000'000; });
  expect_caught("dependency", [](Result& result) { result = Order(result.order.rbegin(), result.order.rend()); });
  expect_caught("estimate", [](Result& result) { result.peak = result.peak.value_or(0) + 1; });
  expect_caught("budget", [](Result&) {}, 0);
  expect_caught("crash", [](Result&) { throw std::out_of_range("oops"); });
  expect_caught("crash", [](Result& result) { result.moves.emplace_back(); });
  expect_caught("drift", [](Result& result) {
    for (Move& move : result.moves) ++move.timeline.back().after_free;
  });
  expect_caught("prediction", [](Result& result) {
    for (Move& move : result.moves) move.predicted = -1;
  });
}

TEST(ApiTest, MisuseIsRefused) {
  const Graph graph = Graph::parse(R"({"format": "peakfuzz.graph", "version": 1, "nodes": [{"name": "a"}]})");
  EXPECT_THROW(graph.peak({1}), std::invalid_argument);
  EXPECT_THROW(graph.peak({0, 0}), std::invalid_argument);
  EXPECT_THROW(find_fault({"a+b", given}, graph), std::invalid_argument);
  EXPECT_THROW(Graph::parse("{}"), std::runtime_error);
}

}  // namespace
}  // namespace peakfuzz::api
