// Arbitrary moves, which no pass would choose. They follow from the graph, so a crash file is still a plain case.
#include "src/suites/schedule/memory/tracker.h"

#include <algorithm>

#include "fuzz/target.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/oracle.h"

namespace peakfuzz::schedule {
namespace {

void move_at_random(const Suite& /*suite*/, const Case& input) {
  const Graph& graph = ScheduleCase::of(input).graph;
  if (graph.node_count() < 2) return;
  Random random(stable_hash(input.text()));
  const Plan plan(graph);
  oracle::Memory truth(graph);
  IncrementalTracker tracker;
  tracker.start(plan);
  for (int attempt = 0; attempt < 200; ++attempt) {
    const std::size_t first = random.below(graph.node_count() - 1);
    const Window window = {first, random.skewed(first + 1, std::min(first + 6, graph.node_count() - 1))};
    const Move move = {window, random.percent(50) ? Direction::kRaise : Direction::kSink};
    const NodeId candidate = tracker.order()[move.candidate_step()];
    const auto tied = move.direction == Direction::kRaise ? plan.successors[candidate] : plan.predecessors[candidate];
    const auto nodes = std::span(tracker.order()).subspan(first, window.size());
    if (std::ranges::find_first_of(nodes, tied) != nodes.end()) continue;

    const Preview& preview = tracker.preview(move);
    Order after = tracker.order();
    std::ranges::copy(preview.order, &after[first]);
    require(preview.peak == oracle::highest(std::span(truth.timeline(after)).subspan(first, window.size())),
            "the prediction is right");
    if (random.percent(80)) tracker.commit(preview);
    require(tracker.timeline() == truth.timeline(tracker.order()), "the tracker does not drift");
  }
}

}  // namespace
}  // namespace peakfuzz::schedule

peakfuzz::FuzzTarget peakfuzz::fuzz_target() { return {.test_case = schedule::move_at_random}; }
