#pragma once

#include "src/base/ids.h"
#include "src/graph/graph.h"

namespace peakfuzz {

// What every method needs to know about a graph, whatever the order. The graph must outlive it.
struct Plan {
  explicit Plan(const Graph& planned);

  std::size_t size() const { return graph.node_count(); }
  Kind kind(NodeId node) const { return graph[node].kind; }

  const Graph& graph;
  Bytes input_bytes = 0;               // Live before the first step.
  IdVector<NodeId, Bytes> allocates;   // All its outputs together.
  IdVector<NodeId, Bytes> discards;    // Its outputs that nothing uses or returns: they die in its own step.
  IdVector<BufferId, Bytes> releases;  // When the buffer dies. 0 for an input that counts for nothing.
  Rows<NodeId, BufferId> uses;         // The buffers that it keeps alive, if they release anything.
  Rows<BufferId, NodeId> users;        // The inverse of `uses`.
  Rows<NodeId, NodeId> needs;          // The producers of what it names in `reads` or `after`.
  Rows<NodeId, NodeId> successors;     // Those that need it, or name a mutation of its output. In PyTorch's order.
  Rows<NodeId, NodeId> predecessors;   // The inverse of `successors`.
};

}  // namespace peakfuzz
