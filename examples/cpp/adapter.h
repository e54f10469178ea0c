#pragma once

#include "my_scheduler.h"
#include "peakfuzz/scheduler.h"

inline peakfuzz::api::Order my_order(const peakfuzz::api::Graph& graph) {
  std::vector<Task> tasks;
  for (const auto& node : graph.nodes()) {
    tasks.push_back({node.predecessors, 0});
    for (const std::size_t output : node.outputs) tasks.back().bytes += graph.buffers()[output].allocates;
  }
  return cheapest_first(tasks);
}
