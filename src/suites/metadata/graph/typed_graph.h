// A graph that is edited in place, as an FX graph is, and the full propagation of its metadata.
#pragma once

#include <optional>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/metadata/graph/call.h"

namespace peakfuzz::metadata {

// Every graph ends with this node, which reads what the graph returns.
inline constexpr NodeId kOutputNode{0};

// The least change: a node is added, removed, or given another call. A call without an operation stands for no node.
struct Step {
  NodeId node;
  Call before;
  Call after;
  NodeId next = kOutputNode;  // The node that an added one goes before, or that a removed one stood before.

  Step inverse() const { return {node, after, before, next}; }
};

class TypedGraph {
 public:
  TypedGraph();

  const std::vector<NodeId>& order() const { return order_; }
  const Call& operator[](NodeId node) const { return calls_[node]; }
  bool has(NodeId node) const { return index_of(node) < calls_.size() && calls_[node].op != nullptr; }
  // One more than the largest id so far.
  std::size_t id_count() const { return calls_.size(); }
  // Where in order() a node that it has stands.
  std::size_t position(NodeId node) const;
  // Each once, in order.
  std::vector<NodeId> users(NodeId node) const;

  // Null, or else why the step does not fit, in which case nothing has changed.
  const char* apply(const Step& step);

 private:
  IdVector<NodeId, Call> calls_;
  IdVector<NodeId, std::size_t> positions_;
  std::vector<NodeId> order_;
};

struct Refusal {
  NodeId node;
  const char* why;
};

// Computes every node's value afresh, up to the first node that has none.
std::optional<Refusal> propagate(const TypedGraph& graph, Values& values);

}  // namespace peakfuzz::metadata
