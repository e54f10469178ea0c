#include "src/suites/schedule/oracle/cutter.h"

#include <algorithm>

namespace peakfuzz::schedule::oracle {

std::optional<std::size_t> Cutter::lower(Order& order, Window window, NodeId node, std::span<const NodeId> later,
                                         Effort& effort) {
  if (!effort.spend(problem_.extent()) || !find_sides(order, window, node, later)) return std::nullopt;
  const auto steps = std::span(order).subspan(window.first, window.size());
  pose(steps);
  if (!closure_.solve(effort)) return std::nullopt;
  const auto rest = std::ranges::stable_partition(steps, [&](NodeId other) {
    return sides_[other] == Side::kOpen ? closure_.chosen(items_[other]) : sides_[other] == Side::kBefore;
  });
  const auto place = std::ranges::find(rest, node);
  std::rotate(rest.begin(), place, place + 1);
  return window.last + 1 - rest.size();
}

bool Cutter::find_sides(const Order& order, Window window, NodeId node, std::span<const NodeId> later) {
  sides_.resize(order.size());
  for (std::size_t step = 0; step < order.size(); ++step)
    sides_[order[step]] = step < window.first ? Side::kBefore : step <= window.last ? Side::kOpen : Side::kAfter;
  sides_[node] = Side::kBefore;
  for (std::size_t step = window.last + 1; step-- > window.first;) {
    if (sides_[order[step]] != Side::kBefore) continue;
    for (const NodeId needed : problem_.needs[order[step]]) sides_[needed] = Side::kBefore;
  }
  sides_[node] = Side::kAfter;
  for (const NodeId other : later) {
    if (sides_[other] == Side::kBefore) return false;
    sides_[other] = Side::kAfter;
  }
  for (std::size_t step = window.first; step <= window.last; ++step) {
    if (sides_[order[step]] != Side::kAfter) continue;
    for (const NodeId successor : problem_.needed_by[order[step]]) sides_[successor] = Side::kAfter;
  }
  return true;
}

// To choose an item is to run the node, or to free the hold, before the step.
void Cutter::pose(std::span<const NodeId> steps) {
  closure_.clear();
  items_.resize(problem_.size());
  posed_.assign(problem_.holds.size(), 0);
  for (const NodeId node : steps) {
    if (sides_[node] == Side::kOpen) items_[node] = closure_.add(problem_.allocates[node]);
  }
  for (const NodeId node : steps) {
    if (sides_[node] != Side::kOpen) continue;
    for (const NodeId needed : problem_.needs[node]) {
      if (sides_[needed] == Side::kOpen) closure_.require(items_[node], items_[needed]);
    }
    for (const HoldId hold : problem_.uses[node]) {
      if (posed_[hold] == 0) add_hold(hold, node);
      posed_[hold] = 1;
    }
  }
}

void Cutter::add_hold(HoldId hold, NodeId first_open_user) {
  std::size_t open = 0;
  for (const NodeId user : problem_.users[hold]) {
    if (sides_[user] == Side::kAfter) return;
    if (sides_[user] == Side::kOpen) ++open;
  }
  if (open == 1) return closure_.add_weight(items_[first_open_user], -problem_.holds[hold]);
  const Closure::Item item = closure_.add(-problem_.holds[hold]);
  for (const NodeId user : problem_.users[hold]) {
    if (sides_[user] == Side::kOpen) closure_.require(item, items_[user]);
  }
}

}  // namespace peakfuzz::schedule::oracle
