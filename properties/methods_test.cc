// What the reorder methods promise, judged by the oracle alone.
#include "src/suites/schedule/reorder/methods.h"

#include <algorithm>
#include <string>

#include "properties/hints.h"
#include "properties/property.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/optimum.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/targets/target.h"
#include "src/suites/schedule/variants.h"

namespace peakfuzz::schedule {
namespace {

constexpr oracle::OptimumLimits kQuick = {.seconds = 600, .steps = 1'000'000};

bool may_break(const Promises& promises, oracle::EdgeKind kind) {
  return (kind == oracle::EdgeKind::kWaitOrder && promises.may_pass_waits) ||
         (kind == oracle::EdgeKind::kCollectiveOrder && promises.may_reorder_collectives);
}

void assert_promises_kept(Target& target, const Method& method, const Sample& sample) {
  const Graph& graph = sample.graph();
  const Request request = {.graph = &graph, .settings = &sample.settings(), .method = method.name};
  Answer answer;
  target.run(std::span(&request, 1), std::span(&answer, 1), false);
  RC_ASSERT(!answer.error.has_value());
  const Order start = starting_order(graph);
  RC_ASSERT(std::ranges::is_permutation(answer.order, start));

  const Promises promises = method.promises(sample.settings());
  IdVector<NodeId, std::size_t> step_of(graph.node_count());
  for (std::size_t step = 0; step < start.size(); ++step) step_of[answer.order[step]] = step;
  for (const oracle::Edge& edge : oracle::edges(graph)) {
    if (!may_break(promises, edge.kind)) RC_ASSERT(step_of[edge.earlier] < step_of[edge.later]);
  }
  if (!promises.budget) return;
  oracle::Memory memory(graph);
  const Bytes allowed = oracle::allowance(memory.peak(start), *promises.budget);
  RC_ASSERT(memory.peak(answer.order) <= allowed);
}

TEST(Methods, KeepTheirPromises) {
  const auto target = native_target({});
  for (const Method& method : methods())
    EXPECT_TRUE(holds({}, [&](const Sample& sample) { assert_promises_kept(*target, method, sample); })) << method.name;
}

TEST(Methods, APlantedFaultFalsifiesThatAndShrinks) {
  struct Plant {
    std::string fault;
    std::string_view method;
  };
  for (const Plant& plant : {Plant{"lpmf-ignores-guards", "lpmf"}, Plant{"isolated-node-lost", "dfs"},
                             Plant{"given-order-forgotten", "reorder_for_peak_memory"}}) {
    const auto target = native_target({plant.fault});
    const std::optional<Sample> found = counterexample({.hundreds = 100}, [&](const Sample& sample) {
      assert_promises_kept(*target, *find_method(plant.method), sample);
    });
    ASSERT_TRUE(found.has_value()) << plant.fault;
    EXPECT_LE(found->whole->nodes(), 6U) << plant.fault << '\n' << found->whole->text();
  }
}

TEST(Methods, NeverBeatTheOptimum) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    // The solver gets no hints. Given the methods' orders to start from, it could never do worse than they do.
    const oracle::Optimum best = oracle::optimum(sample.graph(), {}, kQuick);
    RC_PRE(best.proved);
    oracle::Memory memory(sample.graph());
    for (const Order& order : heuristic_orders(sample.graph(), sample.settings()))
      RC_ASSERT(memory.peak(order) >= best.peak);
  }));
}

TEST(Estimates, EqualTheOracleOnEachMethodsOrder) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Plan plan(sample.graph());
    oracle::Memory memory(sample.graph());
    for (const Order& order : heuristic_orders(sample.graph(), sample.settings())) {
      RC_ASSERT(std::ranges::equal(estimate_timeline(plan, order), memory.timeline(order)));
      RC_ASSERT(estimate_peak(plan, order) == memory.peak(order));
    }
  }));
}

TEST(Metamorphic, RepeatingRenamingAndScalingKeepEachOrder) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Plan plan(sample.graph());
    for (const std::string_view name : kVariants) {
      const std::optional<GraphFile> variant = make_variant(name, sample.graph(), sample.settings());
      if (!variant) continue;
      const Plan varied(variant->graph);
      for (const Method& method : methods()) {
        if (method(plan, sample.settings()).order != method(varied, variant->settings).order)
          RC_FAIL(std::string(name) + " changes the order of " + std::string(method.name));
      }
    }
  }));
}

TEST(Metamorphic, TheOptimumDoesNotDependOnTheStartingOrder) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Graph& graph = sample.graph();
    const Graph shuffled = reordered(graph, contrary_order(graph));
    const oracle::Optimum one = oracle::optimum(graph, {}, kQuick);
    const oracle::Optimum other = oracle::optimum(shuffled, {}, kQuick);
    RC_PRE(one.proved && other.proved);
    RC_ASSERT(one.peak == other.peak);
  }));
}

TEST(Metamorphic, AfterEdgesCostNothingButFreedom) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Graph& graph = sample.graph();
    Draft draft(graph);
    for (Draft::Node& node : draft.nodes) node.after.clear();
    const Graph freer = draft.build();
    const Order start = starting_order(graph);
    RC_ASSERT(std::ranges::equal(estimate_timeline(Plan(graph), start), estimate_timeline(Plan(freer), start)));
    RC_ASSERT(oracle::optimum(freer, {}, kQuick).lower_bound <= oracle::optimum(graph, {}, kQuick).peak);
  }));
}

}  // namespace
}  // namespace peakfuzz::schedule
