#include "src/suites/schedule/graph/implied_edges.h"

#include <vector>

namespace peakfuzz::schedule {
namespace {

bool may_imply_edges(const Graph& graph) {
  for (const BufferId id : graph.buffers()) {
    if (frees_as_a_name(graph[id])) return true;
  }
  return graph.has_effects();
}

class EdgeAdder {
 public:
  explicit EdgeAdder(const Graph& graph)
      : graph_(graph), needed_by_(graph.node_count(), kNoNode), leads_to_a_free_(graph.buffer_count()) {}

  Rows<NodeId, BufferId> run() && {
    for (const NodeId node : graph_.nodes()) {
      for (const BufferId read : graph_.reads(node)) note(node, read);
      for (const BufferId after : graph_.after(node)) {
        note(node, after);
        after_.add(after);
      }
      follow_mutated_names(node);
      follow_effects(node);
      after_.end_row();
    }
    return std::move(after_);
  }

 private:
  void note(NodeId node, BufferId named) {
    if (!graph_[named].is_input()) needed_by_[graph_[named].producer] = node;
  }

  void follow(NodeId node, BufferId earlier) {
    if (earlier == kNoBuffer || graph_[earlier].producer == node || needed_by_[graph_[earlier].producer] == node)
      return;
    note(node, earlier);
    after_.add(earlier);
  }

  void follow_mutated_names(NodeId node) {
    for (const BufferId output : graph_.outputs(node)) {
      const BufferId target = graph_[output].mutates;
      const bool inherits = target != kNoBuffer && leads_to_a_free_[target];
      if (inherits) follow(node, target);
      leads_to_a_free_[output] = inherits || frees_as_a_name(graph_[output]);
    }
  }

  // Collectives may change places among themselves, so each one needs its own edges to the effects on both sides.
  void follow_effects(NodeId node) {
    const Node& fields = graph_[node];
    const BufferId token = graph_.outputs(node).empty() ? kNoBuffer : graph_.outputs(node)[0];
    if (fields.effect == Effect::kRandom) {
      follow(node, last_draw_);
      last_draw_ = token;
    } else if (communicates(fields.effect)) {
      follow(node, last_communication_);
      for (const BufferId collective : collectives_since_) follow(node, collective);
      collectives_since_.clear();
      last_communication_ = token;
    } else if (is_collective(fields.kind)) {
      follow(node, last_communication_);
      collectives_since_.push_back(token);
    }
  }

  const Graph& graph_;
  Rows<NodeId, BufferId> after_;
  IdVector<NodeId, NodeId> needed_by_;  // The latest node with an edge from it.
  IdVector<BufferId, bool> leads_to_a_free_;
  // These hold an output of the latest random draw, of the latest communication, and of each collective since.
  BufferId last_draw_ = kNoBuffer;
  BufferId last_communication_ = kNoBuffer;
  std::vector<BufferId> collectives_since_;
};

}  // namespace

std::optional<Rows<NodeId, BufferId>> with_implied_edges(const Graph& graph) {
  if (!may_imply_edges(graph)) return std::nullopt;
  return EdgeAdder(graph).run();
}

}  // namespace peakfuzz::schedule
