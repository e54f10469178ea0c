// Least peak memory first. Among the ready nodes that fit under the peak so far, or else among the smallest ones, it
// takes the node that leaves the least memory behind.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>

#include "src/base/ids.h"
#include "src/suites/schedule/reorder/pass.h"
#include "src/suites/schedule/reorder/ready_by_size.h"

namespace peakfuzz::schedule {
namespace {

class Lpmf {
 public:
  Lpmf(const Plan& plan, Bytes threshold)
      : plan_(plan),
        threshold_(threshold),
        ready_(plan),
        nodes_(plan.size()),
        users_left_(plan.frees.size()),
        live_(plan.input_bytes),
        peak_(std::max(live_, plan.returned_bytes)) {
    for (const BufferId buffer : plan.graph.buffers()) {
      const auto users = plan.users[buffer];
      Users& left = users_left_[buffer];
      left.count = static_cast<std::uint32_t>(users.size());
      for (const NodeId user : users) left.sum += static_cast<std::uint32_t>(user);
      if (left.count == 1) nodes_[users.front()].growth -= plan.frees[buffer];
    }
    for (const NodeId node : plan.graph.nodes()) {
      nodes_[node].growth += plan.allocates[node] - plan.discards[node];
      nodes_[node].waiting_for = static_cast<std::uint32_t>(plan.predecessors[node].size());
      if (nodes_[node].waiting_for == 0) make_ready(node);
    }
  }

  Order run() && {
    Order order(plan_.size());
    for (NodeId& node : order) {
      node = take_next();
      if (plan_.is_large()) prefetch_neighbours(node);
      schedule(node);
      if (plan_.is_large() && ready_.upcoming() != kNoNode) prefetch_edges(ready_.upcoming());
    }
    return order;
  }

 private:
  struct Pending {
    Bytes growth;  // If it ran now.
    std::uint32_t waiting_for;
    bool done = false;
  };
  struct Users {
    std::uint32_t count;
    std::uint32_t sum;  // Of their ids, and so the last one's id.
  };
  using Need = std::tuple<NodeId, std::size_t, NodeId>;  // The first successor, the order of arrival, the node.

  NodeId take_next() {
    if (threshold_ == 0 || ready_.smallest_size() <= threshold_) return ready_.take_best(peak_ - live_);
    while (nodes_[std::get<2>(soonest_needed_.top())].done) soonest_needed_.pop();
    const NodeId node = std::get<2>(soonest_needed_.top());
    ready_.remove(node);
    return node;
  }

  void schedule(NodeId node) {
    nodes_[node].done = true;
    peak_ = std::max(peak_, live_ + plan_.allocates[node]);
    live_ += nodes_[node].growth;
    for (const BufferId used : plan_.uses[node]) {
      Users& left = users_left_[used];
      left.sum -= static_cast<std::uint32_t>(node);
      if (--left.count != 1 || plan_.frees[used] == 0) continue;
      const auto last_user = static_cast<NodeId>(left.sum);
      nodes_[last_user].growth -= plan_.frees[used];
      if (nodes_[last_user].waiting_for == 0) ready_.lower(last_user, nodes_[last_user].growth);
    }
    for (const NodeId successor : plan_.successors[node]) {
      if (--nodes_[successor].waiting_for == 0) make_ready(successor);
    }
  }

  // Edges lead all over a large graph, so this starts at once the loads that would otherwise wait for each other.
  void prefetch_neighbours(NodeId node) const {
    for (const BufferId used : plan_.uses[node]) {
      __builtin_prefetch(&users_left_[used]);
      __builtin_prefetch(&plan_.frees[used]);
    }
    for (const NodeId successor : plan_.successors[node]) prefetch_node(successor);
    if (ready_.upcoming() != kNoNode) prefetch_node(ready_.upcoming());
  }

  void prefetch_node(NodeId node) const {
    __builtin_prefetch(&nodes_[node]);
    __builtin_prefetch(&plan_.allocates[node]);
    plan_.uses.prefetch_bounds(node);
    plan_.successors.prefetch_bounds(node);
  }

  void prefetch_edges(NodeId node) const {
    plan_.uses.prefetch_items(node);
    plan_.successors.prefetch_items(node);
  }

  void make_ready(NodeId node) {
    if (plan_.is_large()) prefetch_edges(node);
    ready_.add(node, nodes_[node].growth);
    if (threshold_ == 0) return;
    const auto successors = plan_.successors[node];
    soonest_needed_.emplace(successors.empty() ? kNoNode : std::ranges::min(successors), arrivals_++, node);
  }

  const Plan& plan_;
  Bytes threshold_;
  ReadyBySize ready_;
  std::priority_queue<Need, std::vector<Need>, std::greater<>> soonest_needed_;
  std::size_t arrivals_ = 0;
  IdVector<NodeId, Pending> nodes_;
  IdVector<BufferId, Users> users_left_;
  Bytes live_;
  Bytes peak_;
};

}  // namespace

Schedule lpmf(const PassInput& input) {
  return {Lpmf(input.plan, static_cast<Bytes>(input.settings[Setting::kSizeThreshold])).run()};
}

}  // namespace peakfuzz::schedule
