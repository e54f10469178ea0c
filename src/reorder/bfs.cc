// Breadth first: of the ready nodes, the one whose predecessors' steps, sorted, come first in dictionary order.
#include <algorithm>
#include <compare>
#include <cstdint>
#include <queue>
#include <span>

#include "src/base/ids.h"
#include "src/reorder/pass.h"

namespace peakfuzz {

Schedule bfs(const PassInput& input) {
  const Plan& plan = input.plan;
  // Each node's slice of `steps` fills as its predecessors run, and so is sorted already.
  struct Slice {
    std::uint32_t begin;
    std::uint32_t end;
  };
  std::vector<std::uint32_t> steps(plan.predecessors.item_count());
  IdVector<NodeId, Slice> slices(plan.size());
  const auto steps_of = [&](NodeId node) {
    return std::span(steps).subspan(slices[node].begin, slices[node].end - slices[node].begin);
  };
  const auto runs_later = [&](NodeId left, NodeId right) {
    const auto a = steps_of(left);
    const auto b = steps_of(right);
    const auto ranking = std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
    return std::is_eq(ranking) ? left > right : std::is_gt(ranking);
  };
  std::priority_queue<NodeId, Order, decltype(runs_later)> ready(runs_later);

  std::uint32_t offset = 0;
  for (const NodeId node : plan.graph.nodes()) {
    slices[node] = {offset, offset};
    offset += plan.predecessors[node].size();
    if (plan.predecessors[node].empty()) ready.push(node);
  }
  Order order;
  order.reserve(plan.size());
  while (!ready.empty()) {
    const NodeId node = ready.top();
    ready.pop();
    for (const NodeId successor : plan.successors[node]) {
      steps[slices[successor].end++] = static_cast<std::uint32_t>(order.size());
      if (steps_of(successor).size() == plan.predecessors[successor].size()) ready.push(successor);
    }
    order.push_back(node);
  }
  return {std::move(order)};
}

}  // namespace peakfuzz
