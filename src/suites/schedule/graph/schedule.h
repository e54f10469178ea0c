// What a scheduler makes of a graph, and what it promises about that.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

using Order = std::vector<NodeId>;

// The bytes that are live in one step.
struct Step {
  Bytes after_alloc = 0;
  Bytes after_free = 0;
  bool operator==(const Step&) const = default;
};
using Timeline = std::vector<Step>;

// The steps from `first` to `last`, both included.
struct Window {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t size() const { return last - first + 1; }
};

// Reads, and edges that guard a value, always hold. The rest depends on the method and its settings.
struct Promises {
  std::optional<double> budget;          // The share by which the peak may rise.
  bool may_pass_waits = false;           // A collective may rise above the wait of the collective before it.
  bool may_reorder_collectives = false;  // Reported as a hazard.
  bool may_pass_budget = false;          // It only aims at its budget. Reported as a hazard.
};

// A node that the graph lacks is "?".
inline std::vector<std::string> names_of(const Graph& graph, std::span<const NodeId> order) {
  std::vector<std::string> names;
  names.reserve(order.size());
  for (const NodeId node : order) names.push_back(index_of(node) < graph.node_count() ? graph.name(node) : "?");
  return names;
}

inline Order starting_order(const Graph& graph) {
  Order order;
  order.reserve(graph.node_count());
  for (const NodeId node : graph.nodes()) order.push_back(node);
  return order;
}

}  // namespace peakfuzz::schedule
