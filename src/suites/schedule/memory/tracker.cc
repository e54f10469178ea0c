#include "src/suites/schedule/memory/tracker.h"

#include <algorithm>

#include "src/base/clock.h"

namespace peakfuzz::schedule {

void TrackedTimeline::write(std::size_t first, std::span<const Step> steps) {
  std::ranges::copy(steps, &steps_[first]);
  const Window before = written_.value_or(Window{first, first});
  written_ = {std::min(before.first, first), std::max(before.last, first + steps.size() - 1)};
}

void IncrementalTracker::start(const Plan& plan) {
  plan_ = &plan;
  order_.resize(plan.size());
  for (std::uint32_t step = 0; NodeId& node : order_) node = static_cast<NodeId>(step++);
  timeline_.reset(plan.start);
  last_user_.clear();  // The first preview fills it, because most graphs give a pass nothing to move.
}

const Preview& IncrementalTracker::preview(Move move) {
  stop_if_due();
  if (last_user_.empty()) {
    last_user_ = plan_->last_users;
    // Older stamps are all below the next one, so they need no clearing.
    in_window_.resize(plan_->size());
    freed_.resize(last_user_.size());
  }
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

  // This walks backwards from the memory after the window, which the move does not change. If a buffer dies in the
  // window, the first of its users that the walk meets is its new last user.
  Bytes live = timeline_.steps()[move.window.last].after_free;
  Bytes peak = live;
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
    peak = std::max(peak, live + frees);
    live += frees - plan_->allocates[node];
  }
  preview_.peak = peak;
  return preview_;
}

void IncrementalTracker::commit(const Preview& preview) {
  const std::size_t first = preview.move.window.first;
  std::ranges::copy(preview.order, &order_[first]);
  timeline_.write(first, preview.steps);
  for (const Preview::Handover& handover : preview.handovers) last_user_[handover.buffer] = handover.last_user;
}

bool exceeds_budget(Bytes peak, Bytes base, double share) {
  return static_cast<long double>(peak) - static_cast<long double>(base) > static_cast<double>(base) * share;
}

}  // namespace peakfuzz::schedule
