// Breadth first: of the ready nodes, the one whose predecessors' steps, sorted, come first in dictionary order.
#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>

#include "src/base/ids.h"
#include "src/suites/schedule/reorder/pass.h"
#include "src/suites/schedule/reorder/ready_queue.h"

namespace peakfuzz::schedule {
namespace {

// A node's part of the list of steps. It fills as the predecessors run, and so is sorted already.
struct Slice {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t full;
};

struct Ready {
  std::uint64_t opening;  // Its first two steps, which settle most comparisons. Steps count from 1, and 0 is none.
  NodeId node;
};

}  // namespace

Schedule bfs(const PassInput& input) {
  const Plan& plan = input.plan;
  std::vector<std::uint32_t> steps(plan.predecessors.item_count());
  IdVector<NodeId, Slice> slices(plan.size());
  const auto steps_of = [&](NodeId node) {
    return std::span(steps).subspan(slices[node].begin, slices[node].end - slices[node].begin);
  };
  const auto runs_earlier = [&](const Ready& left, const Ready& right) {
    if (left.opening != right.opening) return left.opening < right.opening;
    if (static_cast<std::uint32_t>(left.opening) == 0) return left.node < right.node;
    const auto a = steps_of(left.node);
    const auto b = steps_of(right.node);
    const auto ranking = std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
    return std::is_eq(ranking) ? left.node < right.node : std::is_lt(ranking);
  };
  const auto prefetch_successors = [&](NodeId node) {
    for (const NodeId successor : plan.successors[node]) {
      __builtin_prefetch(&slices[successor]);
      plan.successors.prefetch_bounds(successor);
    }
  };
  ReadyQueue<Ready, decltype(runs_earlier)> ready(runs_earlier);
  ready.reserve(plan.size());

  std::uint32_t offset = 0;
  for (const NodeId node : plan.graph.nodes()) {
    const auto count = static_cast<std::uint32_t>(plan.predecessors[node].size());
    slices[node] = {offset, offset, offset + count};
    offset += count;
    if (count == 0) ready.push({0, node});
  }
  Order order(plan.size());
  for (std::uint32_t step = 1; step <= order.size(); ++step) {
    if (plan.is_large()) prefetch_successors(ready.top().node);  // They load while the heap is reordered.
    const NodeId node = order[step - 1] = ready.pop().node;
    if (plan.is_large() && !ready.empty()) plan.successors.prefetch_items(ready.top().node);
    for (const NodeId successor : plan.successors[node]) {
      Slice& slice = slices[successor];
      steps[slice.end++] = step;
      if (slice.end != slice.full) continue;
      plan.successors.prefetch_items(successor);  // Cheap enough at any size.
      const std::uint32_t second = slice.end - slice.begin > 1 ? steps[slice.begin + 1] : 0;
      ready.push({std::uint64_t{steps[slice.begin]} << 32 | second, successor});
    }
  }
  return {std::move(order)};
}

}  // namespace peakfuzz::schedule
