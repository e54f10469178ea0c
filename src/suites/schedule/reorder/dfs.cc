// Depth first: nodes from the lightest to the heaviest, each after what it needs, in the same order. A node weighs what
// it allocates and what it reads.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "src/base/ids.h"
#include "src/suites/schedule/reorder/by_weight.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {

Schedule dfs(const PassInput& input) {
  const Plan& plan = input.plan;
  IdVector<NodeId, std::uint64_t> weights(plan.size());
  for (const NodeId node : plan.graph.nodes()) {
    std::uint64_t weight = plan.allocates[node];
    for (const BufferId used : plan.uses[node]) weight += plan.releases[used];
    weights[node] = weight;
  }

  // A node's place in `roots`, until it is opened. It then stays on the stack, under its needs, until they are done.
  constexpr std::uint32_t kOpen = -2;
  constexpr std::uint32_t kDone = -1;
  IdVector<NodeId, std::uint32_t> rank = places_by_weight(weights);
  Order roots(plan.size());
  for (const NodeId node : plan.graph.nodes()) roots[rank[node]] = node;

  Order order(plan.size());
  auto next = order.begin();
  // Each edge pushes one node at most.
  const auto stack = std::make_unique_for_overwrite<NodeId[]>(plan.needs.item_count() + 2);
  for (const NodeId root : roots) {
    if (rank[root] == kDone) continue;
    NodeId* top = stack.get();
    for (*top++ = root; top != stack.get();) {
      const NodeId node = top[-1];
      if (rank[node] < kOpen) {
        rank[node] = kOpen;
        NodeId* const pushed = top;
        for (const NodeId need : plan.needs[node]) {
          *top = need;
          top += rank[need] != kDone ? 1 : 0;
        }
        if (top - pushed > 1) std::sort(pushed, top, [&](NodeId a, NodeId b) { return rank[a] > rank[b]; });
        if (top != pushed) continue;
      }
      if (std::exchange(rank[node], kDone) == kOpen) *next++ = node;
      --top;
    }
  }
  return {std::move(order)};
}

}  // namespace peakfuzz::schedule
