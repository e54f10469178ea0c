#include "src/suites/schedule/oracle/step_search.h"

#include <algorithm>

namespace peakfuzz::schedule::oracle {

StepSearch::StepSearch(const Problem& problem, From from)
    : problem_(problem),
      forward_(from == From::kFirstStep),
      unblocks_(forward_ ? problem.needed_by : problem.needs),
      taken_(0) {}

void StepSearch::decide(Bytes limit, Bounds& bounds, Effort& effort) {
  if (!effort.spend(problem_.extent())) return;
  restart(bounds.order);
  while (!effort.turn_over()) {
    Choice& choice = path_.back();
    if (!choice.forced) advance(choice, limit, effort);
    if (choice.node != kNoNode) {
      take(choice);
      if (path_.size() == problem_.size()) return offer_path(bounds);
      path_.emplace_back();
      continue;
    }
    const Bytes need = choice.need;
    if (!choice.forced) {
      dead_ends_.record(taken_, need);
      effort.spend(taken_.words.size());
    }
    path_.pop_back();
    if (path_.empty()) {
      bounds.lower = std::max(bounds.lower, need);
      return;
    }
    Choice& parent = path_.back();
    take_back(parent);
    parent.need = parent.forced ? need : std::min(parent.need, need);
    if (parent.forced) parent.node = kNoNode;
  }
}

void StepSearch::restart(const Order& guide) {
  path_.reserve(problem_.size());
  path_.assign(1, {});
  taken_ = NodeSet(problem_.size());
  live_ = forward_ ? problem_.start : problem_.end;
  ready_.clear();
  ready_.reserve(problem_.size());
  nodes_.resize(problem_.size());
  users_taken_.assign(problem_.holds.size(), 0);
  for (std::size_t rank = 0; rank < guide.size(); ++rank) {
    const NodeId node = guide[forward_ ? rank : guide.size() - 1 - rank];
    nodes_[node].rank = rank;
    nodes_[node].blockers = (forward_ ? problem_.needs : problem_.needed_by)[node].size();
    if (nodes_[node].blockers == 0) add_ready(node);
  }
}

void StepSearch::advance(Choice& choice, Bytes limit, Effort& effort) const {
  const bool is_new = choice.node == kNoNode;
  const std::uint32_t least_rank = is_new ? 0 : nodes_[choice.node].rank + 1;
  choice.node = kNoNode;
  std::size_t work = ready_.size();
  for (const NodeId node : ready_) {
    if (nodes_[node].rank < least_rank) continue;
    work += problem_.uses[node].size();
    const Effect effect = effect_of(node);
    if (effect.height > limit) {
      choice.need = std::min(choice.need, effect.height);
    } else if (effect.growth <= 0 || choice.node == kNoNode || nodes_[node].rank < nodes_[choice.node].rank) {
      choice.node = node;
      choice.effect = effect;
      choice.forced = effect.growth <= 0;
      if (choice.forced) break;
    }
  }
  effort.spend(work + (choice.node == kNoNode ? 0 : unblocks_[choice.node].size()));
  if (!is_new || choice.forced) return;
  if (const Bytes need = dead_ends_.need(taken_); need > limit) choice = {.forced = true, .need = need};
}

// Forwards, a hold is freed by the last user taken. Backwards, it comes alive with the first.
StepSearch::Effect StepSearch::effect_of(NodeId node) const {
  Bytes frees = 0;
  for (const HoldId hold : problem_.uses[node]) {
    if (users_taken_[hold] == (forward_ ? problem_.users[hold].size() - 1 : 0)) frees += problem_.holds[hold];
  }
  const Bytes allocates = problem_.allocates[node];
  return forward_ ? Effect{live_ + allocates, allocates - frees} : Effect{live_ + frees, frees - allocates};
}

void StepSearch::take(const Choice& choice) {
  taken_.flip(choice.node);
  live_ += choice.effect.growth;
  remove_ready(choice.node);
  for (const HoldId hold : problem_.uses[choice.node]) ++users_taken_[hold];
  for (const NodeId next : unblocks_[choice.node]) {
    if (--nodes_[next].blockers == 0) add_ready(next);
  }
}

void StepSearch::take_back(const Choice& choice) {
  for (const NodeId next : unblocks_[choice.node]) {
    if (nodes_[next].blockers++ == 0) remove_ready(next);
  }
  for (const HoldId hold : problem_.uses[choice.node]) --users_taken_[hold];
  add_ready(choice.node);
  live_ -= choice.effect.growth;
  taken_.flip(choice.node);
}

void StepSearch::add_ready(NodeId node) {
  nodes_[node].slot = ready_.size();
  ready_.push_back(node);
}

void StepSearch::remove_ready(NodeId node) {
  const std::uint32_t slot = nodes_[node].slot;
  ready_[slot] = ready_.back();
  nodes_[ready_[slot]].slot = slot;
  ready_.pop_back();
}

void StepSearch::offer_path(Bounds& bounds) const {
  Order order;
  order.reserve(path_.size());
  Bytes peak = 0;
  for (const Choice& choice : path_) {
    order.push_back(choice.node);
    peak = std::max(peak, choice.effect.height);
  }
  if (!forward_) std::ranges::reverse(order);
  bounds.offer(order, peak);
}

}  // namespace peakfuzz::schedule::oracle
