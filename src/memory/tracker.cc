#include "src/memory/tracker.h"

#include <algorithm>

#include "src/memory/estimate.h"

namespace peakfuzz {

void IncrementalTracker::start(const Plan& plan) {
  plan_ = &plan;
  order_ = starting_order(plan.graph);
  timeline_ = estimate_timeline(plan, order_);
  last_user_.assign(plan.graph.buffer_count(), kNoNode);
  for (const BufferId id : plan.graph.buffers()) {
    if (!plan.users[id].empty() && !plan.graph[id].returned) last_user_[id] = plan.users[id].back();
  }
  // Older stamps are all below the next one, so they need no clearing.
  in_window_.resize(plan.size());
  freed_.resize(plan.graph.buffer_count());
}

const Preview& IncrementalTracker::preview(Move move) {
  const std::size_t first = move.window.first;
  const std::size_t size = move.window.size();
  const std::uint64_t stamp = ++previews_;
  preview_.move = move;
  preview_.handovers.clear();
  preview_.steps.resize(size);
  preview_.order.resize(size);
  const auto window = std::span(order_).subspan(first, size);
  std::ranges::rotate_copy(window, move.direction == Direction::kRaise ? window.begin() + 1 : window.end() - 1,
                           preview_.order.begin());
  for (const NodeId node : window) in_window_[node] = stamp;

  // Backwards from the memory after the window, which the move leaves as it is. The first user that this meets of a
  // buffer that dies in the window is its new last user.
  Bytes live = timeline_[move.window.last].after_free;
  for (std::size_t i = size; i-- > 0;) {
    const NodeId node = preview_.order[i];
    Bytes frees = plan_->discards[node];
    for (const BufferId used : plan_->uses[node]) {
      const NodeId last_user = last_user_[used];
      if (last_user == kNoNode || in_window_[last_user] != stamp || freed_[used] == stamp) continue;
      freed_[used] = stamp;
      frees += plan_->releases[used];
      if (last_user != node) preview_.handovers.push_back({used, node});
    }
    preview_.steps[i] = {live + frees, live};
    live += frees - plan_->allocates[node];
  }
  preview_.peak = peak_of(preview_.steps);
  return preview_;
}

void IncrementalTracker::commit(const Preview& preview) {
  const std::size_t first = preview.move.window.first;
  std::ranges::copy(preview.order, &order_[first]);
  std::ranges::copy(preview.steps, &timeline_[first]);
  for (const Preview::Handover& handover : preview.handovers) last_user_[handover.buffer] = handover.last_user;
}

bool exceeds_budget(Bytes peak, Bytes base, double share) {
  return static_cast<long double>(peak) - static_cast<long double>(base) > static_cast<double>(base) * share;
}

}  // namespace peakfuzz
