#include "src/suites/schedule/forms.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/variants.h"

namespace peakfuzz::schedule {
namespace {

// For each collective that has a wait, its first one, and the other way round.
IdVector<NodeId, NodeId> pair_with_waits(const Graph& graph) {
  IdVector<NodeId, NodeId> partner(graph.node_count(), kNoNode);
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      const NodeId source = graph[read].producer;
      if (graph[node].kind != Kind::kWait || partner[node] != kNoNode || source == kNoNode) continue;
      if (graph[source].kind != Kind::kCollective || partner[source] != kNoNode) continue;
      partner[source] = node;
      partner[node] = source;
    }
  }
  return partner;
}

class Translator {
 public:
  explicit Translator(const Graph& graph)
      : graph_(graph), partner_(pair_with_waits(graph)), inputs_(graph.inputs().size(), kNoBuffer) {}

  Graph run() && {
    for (const NodeId node : graph_.nodes()) add(node);
    IdVector<BufferId, bool> is_read(draft_.buffers.size());
    for (const Draft::Node& node : draft_.nodes) {
      for (const BufferId read : node.reads) is_read[read] = true;
    }
    for (const BufferId id : draft_.buffers.ids()) {
      draft_.buffers[id].returned = draft_.buffers[id].returned || !is_read[id];
      draft_.buffers[id].name = text("v{}", index_of(id));
    }
    // PyTorch computes its memory limit as a double, which is exact only up to this size.
    return draft_.build(Bytes{1} << 52);
  }

 private:
  BufferId result_of(NodeId node) const { return draft_.nodes[index_of(node)].outputs.front(); }
  bool is_awaited(NodeId node) const { return graph_[node].kind == Kind::kCollective && partner_[node] != kNoNode; }

  // None for a collective's result before its wait.
  BufferId value_for(NodeId reader, BufferId read) {
    const NodeId source = graph_[read].producer;
    if (source == kNoNode) {
      if (inputs_[read] == kNoBuffer) inputs_[read] = draft_.add_input(graph_[read].size, true);
      draft_.buffers[inputs_[read]].returned = graph_[read].returned || !graph_[read].freeable;
      return inputs_[read];
    }
    if (!is_awaited(source)) return result_of(source);
    return partner_[source] < reader ? result_of(partner_[source]) : kNoBuffer;
  }

  void add(NodeId id) {
    const Kind kind = graph_[id].kind;
    const bool keeps_kind = !is_communication(kind) || partner_[id] != kNoNode;
    Draft::Node node = {
        {.kind = keeps_kind ? kind : Kind::kCompute, .group = graph_[id].group, .runtime_ns = graph_[id].runtime_ns}};
    node.name = graph_.name(id);
    if (!graph_.labels().origins.empty()) node.origin = graph_.labels().origins[id];
    const NodeId maker = node.kind == Kind::kWait ? partner_[id] : id;
    Bytes size = 0;
    bool returned = false;
    for (const BufferId output : graph_.outputs(maker)) {
      size += std::min(graph_[graph_.storage(output)].size, kMaxTotalBytes - size);
      returned = returned || graph_[output].returned;
    }
    if (node.kind == Kind::kWait) node.reads = {result_of(maker)};
    for (const BufferId read : graph_.reads(id)) {
      if (is_communication(node.kind) && !node.reads.empty()) break;
      if (const BufferId value = value_for(id, read); value != kNoBuffer) node.reads.push_back(value);
    }
    if (node.kind == Kind::kCollective && node.reads.empty()) node.reads = {draft_.add_input(size, true)};
    node.outputs = {draft_.add_buffer(size)};
    draft_.buffers.back().returned = returned && node.kind != Kind::kCollective;
    draft_.nodes.push_back(std::move(node));
  }

  const Graph& graph_;
  IdVector<NodeId, NodeId> partner_;
  IdVector<BufferId, BufferId> inputs_;  // Only those that something reads are made.
  Draft draft_;
};

}  // namespace

Graph functional_form(const Graph& graph) { return Translator(graph).run(); }

std::optional<Graph> in_form_for(const MethodInfo& method, const Graph& graph) {
  if (method.functional) return functional_form(graph);
  return method.guards_as_reads ? guards_as_reads(graph) : std::nullopt;
}

}  // namespace peakfuzz::schedule
