#include "src/memory/estimate.h"

#include <algorithm>
#include <cstdint>

namespace peakfuzz {

IdVector<BufferId, Lifetime> lifetimes(const Plan& plan, const Order& order) {
  const Graph& graph = plan.graph;
  IdVector<BufferId, Lifetime> lives(graph.buffer_count());
  for (std::size_t step = 0; step < order.size(); ++step) {
    for (const BufferId output : graph.outputs(order[step])) lives[output] = {step, step};
    for (const BufferId used : plan.uses[order[step]]) lives[used].dies = step;
  }
  for (const BufferId id : graph.buffers()) {
    if (graph[id].returned) lives[id].dies = kNeverFreed;
  }
  return lives;
}

Timeline estimate_timeline(const Plan& plan, const Order& order) {
  IdVector<BufferId, std::uint32_t> uses_seen(plan.graph.buffer_count());
  Timeline timeline;
  timeline.reserve(order.size());
  Bytes live = plan.input_bytes;
  for (const NodeId node : order) {
    const Bytes after_alloc = live + plan.allocates[node];
    live = after_alloc - plan.discards[node];
    for (const BufferId used : plan.uses[node]) {
      if (++uses_seen[used] == plan.users[used].size() && !plan.graph[used].returned) live -= plan.releases[used];
    }
    timeline.push_back({after_alloc, live});
  }
  return timeline;
}

std::vector<Bytes> estimate_steps(const Plan& plan, const Order& order) {
  const IdVector<BufferId, Lifetime> lives = lifetimes(plan, order);
  std::vector<Bytes> steps(order.size());
  for (const BufferId id : lives.ids()) {
    if (lives[id].dies != kNeverFreed && lives[id].dies + 1 < steps.size())
      steps[lives[id].dies + 1] -= plan.releases[id];
  }
  Bytes live = plan.input_bytes;
  for (std::size_t step = 0; step < order.size(); ++step) {
    live += steps[step] + plan.allocates[order[step]];
    steps[step] = live;
  }
  return steps;
}

Bytes estimate_peak(const Plan& plan, const Order& order) { return peak_of(estimate_timeline(plan, order)); }

Bytes peak_of(std::span<const Step> steps) {
  return steps.empty() ? 0 : std::ranges::max_element(steps, {}, &Step::after_alloc)->after_alloc;
}

Bytes window_peak(const Timeline& timeline, Window window) {
  return peak_of(std::span(timeline).subspan(window.first, window.size()));
}

}  // namespace peakfuzz
