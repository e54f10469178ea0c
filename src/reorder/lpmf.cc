// Least peak memory first. Among the ready nodes that fit under the peak so far, or else among the smallest ones, it
// takes the node that leaves the least memory behind.
#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

#include "src/base/ids.h"
#include "src/reorder/pass.h"

namespace peakfuzz {
namespace {

// The ready nodes, in a segment tree over all nodes by size, so that a wide graph costs no scan for each step.
class ReadyNodes {
 public:
  explicit ReadyNodes(const Plan& plan) : count_(plan.size()), slot_(count_), tree_(2 * count_, kAbsent) {
    by_size_.reserve(count_);
    for (const NodeId node : plan.graph.nodes()) by_size_.emplace_back(plan.allocates[node], node);
    std::ranges::sort(by_size_);
    for (std::size_t slot = 0; slot < count_; ++slot) slot_[by_size_[slot].second] = slot;
  }

  bool contains(NodeId node) const { return tree_[count_ + slot_[node]] != kAbsent; }
  void put(NodeId node, Bytes growth) { update(node, {growth, node}); }
  void remove(NodeId node) { update(node, kAbsent); }

  // The ready node of at most `size` bytes with the least growth, or none.
  NodeId best_within(Bytes size) const {
    const std::size_t fitting = std::ranges::upper_bound(by_size_, Entry(size, kNoNode)) - by_size_.begin();
    Entry best = kAbsent;
    for (std::size_t low = count_, high = count_ + fitting; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) best = std::min(best, tree_[low++]);
      if (high % 2 == 1) best = std::min(best, tree_[--high]);
    }
    return best.second;
  }

  Bytes smallest_size() {
    while (tree_[count_ + slots_.top()] == kAbsent) slots_.pop();
    return by_size_[slots_.top()].first;
  }

 private:
  using Entry = std::pair<Bytes, NodeId>;
  static constexpr Entry kAbsent = {std::numeric_limits<Bytes>::max(), kNoNode};

  void update(NodeId node, Entry entry) {
    std::size_t at = count_ + slot_[node];
    if (tree_[at] == kAbsent) slots_.push(slot_[node]);
    for (tree_[at] = entry; at > 1; at /= 2) tree_[at / 2] = std::min(tree_[at], tree_[at ^ 1]);
  }

  std::size_t count_;
  std::vector<Entry> by_size_;
  IdVector<NodeId, std::size_t> slot_;
  std::vector<Entry> tree_;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> slots_;  // Removed ones linger.
};

class Lpmf {
 public:
  Lpmf(const Plan& plan, Bytes threshold)
      : plan_(plan),
        threshold_(threshold),
        ready_(plan),
        waiting_for_(plan.size()),
        frees_(plan.discards),
        users_left_(plan.graph.buffer_count()),
        live_(plan.input_bytes) {
    Bytes returned = 0;
    for (const BufferId id : plan.graph.buffers()) {
      if (plan.graph[id].returned) returned += plan.releases[id];
      users_left_[id] = plan.users[id].size();
      credit_sole_user(id);
    }
    peak_ = std::max(live_, returned);
    for (const NodeId node : plan.graph.nodes()) {
      waiting_for_[node] = plan.predecessors[node].size();
      if (waiting_for_[node] == 0) make_ready(node);
    }
  }

  Order run() && {
    Order order;
    order.reserve(plan_.size());
    while (order.size() < plan_.size()) {
      order.push_back(choose());
      schedule(order.back());
    }
    return order;
  }

 private:
  NodeId choose() {
    const Bytes smallest = ready_.smallest_size();
    if (threshold_ == 0 || smallest <= threshold_) return ready_.best_within(std::max(peak_ - live_, smallest));
    while (!ready_.contains(std::get<2>(soonest_needed_.top()))) soonest_needed_.pop();
    return std::get<2>(soonest_needed_.top());
  }

  void schedule(NodeId node) {
    ready_.remove(node);
    peak_ = std::max(peak_, live_ + plan_.allocates[node]);
    live_ += growth(node);
    for (const BufferId used : plan_.uses[node]) {
      --users_left_[used];
      credit_sole_user(used);
    }
    for (const NodeId successor : plan_.successors[node]) {
      if (--waiting_for_[successor] == 0) make_ready(successor);
    }
  }

  // Users that have already run get the credit too, which no longer matters to them.
  void credit_sole_user(BufferId buffer) {
    if (users_left_[buffer] != 1 || plan_.graph[buffer].returned) return;
    for (const NodeId user : plan_.users[buffer]) {
      frees_[user] += plan_.releases[buffer];
      if (ready_.contains(user)) ready_.put(user, growth(user));
    }
  }

  void make_ready(NodeId node) {
    ready_.put(node, growth(node));
    if (threshold_ == 0) return;
    const auto successors = plan_.successors[node];
    soonest_needed_.emplace(successors.empty() ? kNoNode : std::ranges::min(successors), arrivals_++, node);
  }

  Bytes growth(NodeId node) const { return plan_.allocates[node] - frees_[node]; }

  using Need = std::tuple<NodeId, std::size_t, NodeId>;  // The first successor, the order of arrival, the node.

  const Plan& plan_;
  Bytes threshold_;
  ReadyNodes ready_;
  std::priority_queue<Need, std::vector<Need>, std::greater<>> soonest_needed_;
  std::size_t arrivals_ = 0;
  IdVector<NodeId, std::size_t> waiting_for_;
  IdVector<NodeId, Bytes> frees_;
  IdVector<BufferId, std::size_t> users_left_;
  Bytes live_;
  Bytes peak_ = 0;
};

}  // namespace

Schedule lpmf(const PassInput& input) {
  return {Lpmf(input.plan, static_cast<Bytes>(input.settings[Setting::kSizeThreshold])).run()};
}

}  // namespace peakfuzz
