#include "src/suites/schedule/oracle/oracle.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace peakfuzz::schedule::oracle {

Memory::Memory(const Graph& graph)
    : graph_(graph), allocated_(graph.buffer_count()), freed_(graph.buffer_count()), last_step_(graph.buffer_count()) {
  for (const BufferId id : graph.buffers()) {
    if (graph[id].is_input()) continue;
    BufferId outermost = id;
    while (graph[outermost].member_of != kNoBuffer) outermost = graph[outermost].member_of;
    allocated_[outermost] += graph[id].size;
    freed_[id] = graph[id].size;
  }
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      if (graph[read].freeable) freed_[read] = graph[read].size;
    }
  }
  for (const BufferId id : graph.buffers()) {
    if (graph[id].is_input()) live_inputs_ += freed_[id];
    allocated_[id] = graph[id].size_alloc.value_or(allocated_[id]);
    freed_[id] = graph[id].returned ? 0 : graph[id].size_free.value_or(freed_[id]);
  }
}

void Memory::find_last_steps(const Order& order) {
  std::ranges::fill(last_step_, 0);
  for (std::size_t step = 0; step < order.size(); ++step) {
    for (const BufferId read : graph_.reads(order[step])) last_step_[read] = step;
  }
  // A name comes after what it mutates, so going backwards carries a read down a whole chain of mutations.
  for (std::size_t i = graph_.buffer_count(); i-- > 0;) {
    const auto name = static_cast<BufferId>(i);
    const BufferId target = graph_[name].mutates;
    if (target == kNoBuffer || graph_[target].is_input()) continue;
    last_step_[target] = std::max(last_step_[target], last_step_[name]);
  }
  for (std::size_t step = 0; step < order.size(); ++step) {
    for (const BufferId output : graph_.outputs(order[step])) last_step_[output] = std::max(last_step_[output], step);
  }
}

const Timeline& Memory::timeline(const Order& order) {
  find_last_steps(order);
  // Each step first collects what it frees, in the figure that will subtract it.
  timeline_.assign(order.size(), {});
  for (const BufferId id : graph_.buffers()) {
    if (freed_[id] != 0) timeline_[last_step_[id]].after_free += freed_[id];
  }
  add_up(order, 0, order.size());
  return timeline_;
}

// Each step outside the window has the same nodes before it as it had, so its figures stand, and a buffer that died
// inside the window still does.
const Timeline& Memory::timeline_after_move(const Order& order, Window moved) {
  for (Step& step : std::span(timeline_).subspan(moved.first, moved.size()))
    step.after_free = step.after_alloc - step.after_free;
  // Each use takes the buffer's death to its own step, so the last use keeps it. False if it outlives the window.
  const auto use = [&](BufferId id, std::size_t step) {
    if (last_step_[id] > moved.last) return false;
    timeline_[std::exchange(last_step_[id], step)].after_free -= freed_[id];
    timeline_[step].after_free += freed_[id];
    return true;
  };
  for (std::size_t step = moved.first; step <= moved.last; ++step) {
    for (const BufferId output : graph_.outputs(order[step])) use(output, step);
    for (BufferId name : graph_.reads(order[step])) {
      // If a name is read after the window, all that it mutates outlives the window too.
      while (use(name, step)) {
        name = graph_[name].mutates;
        if (name == kNoBuffer || graph_[name].is_input()) break;
      }
    }
  }
  add_up(order, moved.first, moved.last + 1);
  return timeline_;
}

// Turns what each of the steps frees into its two figures.
void Memory::add_up(const Order& order, std::size_t first, std::size_t end) {
  Bytes live = first == 0 ? live_inputs_ : timeline_[first - 1].after_free;
  for (std::size_t step = first; step < end; ++step) {
    for (const BufferId output : graph_.outputs(order[step])) live += allocated_[output];
    timeline_[step] = {live, live - timeline_[step].after_free};
    live = timeline_[step].after_free;
  }
}

Bytes Memory::peak(const Order& order) { return highest(timeline(order)); }

IdVector<BufferId, NodeId> Memory::last_users(const Order& order) {
  find_last_steps(order);
  IdVector<BufferId, NodeId> users(graph_.buffer_count(), kNoNode);
  for (const BufferId id : graph_.buffers()) {
    if (freed_[id] != 0) users[id] = order[last_step_[id]];
  }
  return users;
}

Bytes highest(std::span<const Step> steps) {
  Bytes peak = steps.empty() ? 0 : steps.front().after_alloc;
  for (const Step& step : steps) peak = std::max(peak, step.after_alloc);
  return peak;
}

Bytes allowance(Bytes start, double share) {
  if (share == 0) return start;
  // Targets compute the limit in doubles, each in its own way, and rounding is not a fault.
  constexpr long double kRounding = 1e-15L;
  const long double limit = static_cast<long double>(start) * (1.0L + share) * (1.0L + kRounding);
  constexpr Bytes kMost = std::numeric_limits<Bytes>::max();
  return limit >= static_cast<long double>(kMost) ? kMost : static_cast<Bytes>(limit);
}

}  // namespace peakfuzz::schedule::oracle
