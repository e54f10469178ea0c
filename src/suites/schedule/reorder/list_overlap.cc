// The three overlap methods that ignore memory. They are one list scheduler with different priorities.
#include <algorithm>
#include <cstdint>

#include "src/base/ids.h"
#include "src/suites/schedule/reorder/pass.h"
#include "src/suites/schedule/reorder/ready_queue.h"

namespace peakfuzz::schedule {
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
    compute_.reserve(plan.size());
    communication_.reserve(plan.size());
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
  // A key packs, most significant first: the first collective that needs the node, whether it sinks, and its id.
  using Queue = ReadyQueue<std::uint64_t>;
  static constexpr std::uint64_t kSinks = std::uint64_t{1} << 31;
  static_assert(kMaxNodes < kSinks);

  void make_ready(NodeId node) {
    const Kind kind = plan_.kind(node);
    const std::uint64_t sinks = aims_.sink && kind == Kind::kWait ? kSinks : 0;
    (is_communication(kind) ? communication_ : compute_).push(index_of(serves_[node]) << 32 | sinks | index_of(node));
  }

  NodeId schedule_from(Queue& queue) {
    const auto node = static_cast<NodeId>(queue.pop() % kSinks);
    order_.push_back(node);
    for (const NodeId successor : plan_.successors[node]) {
      if (--waiting_for_[successor] == 0) make_ready(successor);
    }
    return node;
  }

  const Plan& plan_;
  Aims aims_;
  IdVector<NodeId, NodeId> serves_;  // The first collective that is this node or descends from it.
  IdVector<NodeId, std::uint32_t> waiting_for_;
  Queue compute_;
  Queue communication_;
  Order order_;
};

Schedule list_schedule(const Plan& plan, Aims aims) {
  const bool raises = aims.raise && (plan.has(Kind::kCollective) || plan.has(Kind::kSyncCollective));
  const bool sinks = aims.sink && plan.has(Kind::kWait);
  return raises || sinks ? ListScheduler(plan, aims).run() : Schedule{starting_order(plan.graph)};
}

}  // namespace

Schedule raise_comms(const PassInput& input) { return list_schedule(input.plan, {.raise = true}); }

Schedule sink_waits(const PassInput& input) { return list_schedule(input.plan, {.sink = true}); }

Schedule reorder_compute_for_overlap(const PassInput& input) {
  return list_schedule(input.plan, {.raise = true, .sink = true, .overlap = true});
}

}  // namespace peakfuzz::schedule
