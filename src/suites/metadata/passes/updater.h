// Keeps the metadata of a graph current while passes edit it.
#pragma once

#include <vector>

#include "src/suites/metadata/graph/typed_graph.h"

namespace peakfuzz::metadata {

// What the updater takes for a change.
class ChangeDetector {
 public:
  virtual ~ChangeDetector() = default;

  virtual bool same_call(NodeId /*node*/, const Call& last, const Call& now) { return last == now; }
  virtual bool same_value(const Value& last, const Value& now) { return last == now; }
  // Whether the call reads one of the nodes that are marked.
  virtual bool is_reached(const Call& call, const IdVector<NodeId, bool>& changed);
};

class Updater {
 public:
  // `values` are those of the graph as it is now. The graph and the detector must outlive the updater.
  Updater(const TypedGraph& graph, Values values, ChangeDetector& detector);

  // Computes again each node that is new, has another call, or reads a value that changed, and no other. Returns those
  // in order. A node that its rule refuses is left without a value.
  std::vector<NodeId> update();

  const Values& values() const { return values_; }

 private:
  const TypedGraph& graph_;
  ChangeDetector& detector_;
  Values values_;
  IdVector<NodeId, Call> calls_;  // As of the last update.
};

}  // namespace peakfuzz::metadata
