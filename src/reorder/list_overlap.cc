// The three overlap methods that ignore memory. They are one list scheduler with different priorities.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>

#include "src/base/ids.h"
#include "src/reorder/pass.h"

namespace peakfuzz {
namespace {

struct Aims {
  bool raise = false;    // Collectives and their ancestors go first.
  bool sink = false;     // Waits go last.
  bool overlap = false;  // Ready compute fills each collective's running time.
};

class ListScheduler {
 public:
  ListScheduler(const Plan& plan, Aims aims)
      : plan_(plan), aims_(aims), serves_(plan.size(), kNoNode), waiting_for_(plan.size()) {
    for (std::size_t i = plan.size(); aims.raise && i-- > 0;) {
      const auto node = static_cast<NodeId>(i);
      if (is_collective(plan.kind(node))) serves_[node] = node;
      for (const NodeId need : plan.needs[node]) serves_[need] = std::min(serves_[need], serves_[node]);
    }
    for (const NodeId node : plan.graph.nodes()) {
      waiting_for_[node] = plan.predecessors[node].size();
      if (waiting_for_[node] == 0) make_ready(node);
    }
    order_.reserve(plan.size());
  }

  Schedule run() && {
    while (!compute_.empty() || !communication_.empty()) {
      const bool compute_first = communication_.empty() || (!compute_.empty() && compute_.top() < communication_.top());
      const NodeId node = schedule_from(compute_first ? compute_ : communication_);
      if (!aims_.overlap || !is_collective(plan_.kind(node))) continue;
      double exposed = plan_.graph[node].runtime_ns;
      while (exposed > 0 && !compute_.empty()) exposed -= plan_.graph[schedule_from(compute_)].runtime_ns;
    }
    return {std::move(order_)};
  }

 private:
  using Priority = std::tuple<NodeId, bool, NodeId>;  // The collective that it serves, whether it sinks, the node.
  using Queue = std::priority_queue<Priority, std::vector<Priority>, std::greater<>>;

  void make_ready(NodeId node) {
    const Kind kind = plan_.kind(node);
    (is_communication(kind) ? communication_ : compute_)
        .emplace(serves_[node], aims_.sink && kind == Kind::kWait, node);
  }

  NodeId schedule_from(Queue& queue) {
    const NodeId node = std::get<2>(queue.top());
    queue.pop();
    order_.push_back(node);
    for (const NodeId successor : plan_.successors[node]) {
      if (--waiting_for_[successor] == 0) make_ready(successor);
    }
    return node;
  }

  const Plan& plan_;
  Aims aims_;
  IdVector<NodeId, NodeId> serves_;  // The first collective that is this node or descends from it.
  IdVector<NodeId, std::size_t> waiting_for_;
  Queue compute_;
  Queue communication_;
  Order order_;
};

}  // namespace

Schedule raise_comms(const PassInput& input) { return ListScheduler(input.plan, {.raise = true}).run(); }

Schedule sink_waits(const PassInput& input) { return ListScheduler(input.plan, {.sink = true}).run(); }

Schedule reorder_compute_for_overlap(const PassInput& input) {
  return ListScheduler(input.plan, {.raise = true, .sink = true, .overlap = true}).run();
}

}  // namespace peakfuzz
