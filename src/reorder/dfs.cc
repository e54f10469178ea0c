// Depth first: nodes from the lightest to the heaviest, each after what it needs, in the same order. A node weighs what
// it allocates and what it reads.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/base/ids.h"
#include "src/reorder/by_weight.h"
#include "src/reorder/pass.h"

namespace peakfuzz {

Schedule dfs(const PassInput& input) {
  const Plan& plan = input.plan;
  std::vector<Weighed> roots(plan.size());
  for (const NodeId node : plan.graph.nodes()) {
    std::uint64_t weight = plan.allocates[node];
    for (const BufferId used : plan.uses[node]) weight += plan.releases[used];
    roots[index_of(node)] = {weight, node};
  }
  sort_by_weight(roots);

  // A node's place in `roots`, until it is opened. It then stays on the stack, under its needs, until they are done.
  constexpr std::uint32_t kOpen = -2;
  constexpr std::uint32_t kDone = -1;
  IdVector<NodeId, std::uint32_t> rank(plan.size());
  for (std::uint32_t place = 0; const Weighed& root : roots) rank[root.node] = place++;

  Order order(plan.size());
  auto next = order.begin();
  Order stack;
  stack.reserve(plan.size());
  for (const Weighed& root : roots) {
    if (rank[root.node] != kDone) stack.push_back(root.node);
    while (!stack.empty()) {
      const NodeId node = stack.back();
      if (rank[node] < kOpen) {
        rank[node] = kOpen;
        const auto below = std::ssize(stack);
        for (const NodeId need : plan.needs[node]) {
          if (rank[need] != kDone) stack.push_back(need);
        }
        if (std::ssize(stack) > below + 1) {
          std::sort(stack.begin() + below, stack.end(), [&](NodeId a, NodeId b) { return rank[a] > rank[b]; });
        }
        if (std::ssize(stack) > below) continue;
      }
      if (std::exchange(rank[node], kDone) == kOpen) *next++ = node;
      stack.pop_back();
    }
  }
  return {std::move(order)};
}

}  // namespace peakfuzz
