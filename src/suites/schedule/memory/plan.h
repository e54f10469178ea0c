#pragma once

#include <array>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

// What every method needs to know about a graph, whatever the order. The graph must outlive it.
struct Plan {
  explicit Plan(const Graph& planned);

  std::size_t size() const { return graph.node_count(); }
  // Whether a pass's arrays outgrow a core's own cache. Below that, prefetching only costs time.
  bool is_large() const { return size() > 30'000; }
  Kind kind(NodeId node) const { return graph[node].kind; }
  bool has(Kind kind) const { return kinds[index_of(kind)]; }

  const Graph& graph;
  Bytes input_bytes = 0;               // Live before the first step.
  IdVector<NodeId, Bytes> allocates;   // All its outputs together.
  IdVector<NodeId, Bytes> discards;    // Its outputs that nothing uses or returns: they die in its own step.
  IdVector<BufferId, Bytes> releases;  // When the buffer dies. 0 for an input that counts for nothing.
  IdVector<BufferId, Bytes> frees;     // By its last user: `releases`, or 0 if it has no user or is returned.
  Rows<NodeId, BufferId> uses;         // The buffers that it keeps alive, if they release anything.
  Rows<BufferId, NodeId> users;        // The inverse of `uses`.
  Rows<NodeId, NodeId> needs;          // The producers of what it names in `reads` or `after`.
  Rows<NodeId, NodeId> successors;     // Those that need it, or name a mutation of its output. In PyTorch's order.
  Rows<NodeId, NodeId> predecessors;   // The inverse of `successors`.
  Bytes returned_bytes = 0;            // What the returned buffers would release.
  std::array<bool, kKindNames.size()> kinds{};

  // Under the graph's own order, from which every iterative pass starts.
  Timeline start;
  IdVector<BufferId, NodeId> last_users;  // None where `frees` is 0.
};

}  // namespace peakfuzz::schedule
