// Depth first: nodes from the lightest to the heaviest, each after what it needs, in the same order. A node weighs what
// it allocates and what it reads.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/base/ids.h"
#include "src/reorder/pass.h"

namespace peakfuzz {

Schedule dfs(const PassInput& input) {
  const Plan& plan = input.plan;
  IdVector<NodeId, std::uint64_t> weight(plan.size());
  for (const NodeId node : plan.graph.nodes()) {
    weight[node] = plan.allocates[node];
    for (const BufferId used : plan.uses[node]) weight[node] += plan.releases[used];
  }
  const auto heavier = [&](NodeId a, NodeId b) { return std::pair(weight[a], a) > std::pair(weight[b], b); };

  // A node stays on the stack, under its needs, until they are done.
  enum class State : std::uint8_t { kNew, kOpen, kDone };
  IdVector<NodeId, State> state(plan.size(), State::kNew);
  Order stack = starting_order(plan.graph);
  std::ranges::sort(stack, heavier);
  Order order;
  order.reserve(plan.size());
  while (!stack.empty()) {
    const NodeId node = stack.back();
    if (state[node] == State::kNew) {
      state[node] = State::kOpen;
      const auto needs = plan.needs[node];
      const auto pushed = stack.insert(stack.end(), needs.begin(), needs.end());
      std::sort(pushed, stack.end(), heavier);
      continue;
    }
    if (state[node] == State::kOpen) order.push_back(node);
    state[node] = State::kDone;
    stack.pop_back();
  }
  return {std::move(order)};
}

}  // namespace peakfuzz
