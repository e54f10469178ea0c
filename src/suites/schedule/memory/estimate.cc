#include "src/suites/schedule/memory/estimate.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace peakfuzz::schedule {
namespace {

// Visits the steps from the last, since the first user of a buffer that this meets is the one that frees it. Every
// order ends with the same bytes live.
template <class Visit>
void sweep_back(const Plan& plan, const Order& order, Visit visit) {
  if (order.empty()) return;
  IdVector<BufferId, Bytes> unclaimed = plan.frees;
  Bytes live = plan.start.back().after_free;
  for (std::size_t step = order.size(); step-- > 0;) {
    const NodeId node = order[step];
    Bytes after_alloc = live + plan.discards[node];
    for (const BufferId used : plan.uses[node]) after_alloc += std::exchange(unclaimed[used], 0);
    visit(step, {after_alloc, live});
    live = after_alloc - plan.allocates[node];
  }
}

}  // namespace

Timeline estimate_timeline(const Plan& plan, const Order& order) {
  Timeline timeline(order.size());
  sweep_back(plan, order, [&](std::size_t step, Step figures) { timeline[step] = figures; });
  return timeline;
}

std::vector<Bytes> estimate_steps(const Plan& plan, const Order& order) {
  IdVector<BufferId, std::uint32_t> dies(plan.frees.size());
  for (std::uint32_t step = 0; step < order.size(); ++step) {
    for (const BufferId used : plan.uses[order[step]]) dies[used] = step;
  }
  // Each entry first collects the bytes that are freed in its step.
  std::vector<Bytes> steps(order.size());
  if (order.empty()) return steps;
  for (const BufferId id : dies.ids()) steps[dies[id]] += plan.frees[id];
  Bytes live = plan.input_bytes;
  for (std::size_t step = 0; step < order.size(); ++step) {
    live += plan.allocates[order[step]];
    const Bytes freed = std::exchange(steps[step], live);
    live -= freed + plan.discards[order[step]];
  }
  return steps;
}

Bytes estimate_peak(const Plan& plan, const Order& order) {
  Bytes peak = order.empty() ? 0 : std::numeric_limits<Bytes>::min();
  sweep_back(plan, order, [&](std::size_t /*step*/, Step figures) { peak = std::max(peak, figures.after_alloc); });
  return peak;
}

Bytes peak_of(std::span<const Step> steps) {
  Bytes peak = steps.empty() ? 0 : steps.front().after_alloc;
  for (const Step& step : steps) peak = std::max(peak, step.after_alloc);
  return peak;
}

Bytes window_peak(const Timeline& timeline, Window window) {
  return peak_of(std::span(timeline).subspan(window.first, window.size()));
}

}  // namespace peakfuzz::schedule
