#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule::oracle {
namespace {

bool touches(const Graph& graph, NodeId node, BufferId storage) {
  bool found = false;
  for (const BufferId read : graph.reads(node)) found = found || graph.storage(read) == storage;
  for (const BufferId output : graph.outputs(node)) found = found || graph.storage(output) == storage;
  return found;
}

EdgeKind bond_of_after_edge(const Graph& graph, NodeId earlier, NodeId later) {
  if (!is_collective(graph[later].kind)) return EdgeKind::kValueGuard;
  for (const BufferId output : graph.outputs(later)) {
    const BufferId target = graph[output].mutates;
    if (target != kNoBuffer && touches(graph, earlier, graph.storage(target))) return EdgeKind::kValueGuard;
  }
  if (is_collective(graph[earlier].kind)) return EdgeKind::kCollectiveOrder;
  return graph[earlier].kind == Kind::kWait ? EdgeKind::kWaitOrder : EdgeKind::kValueGuard;
}

}  // namespace

std::vector<Edge> edges(const Graph& graph) {
  std::vector<Edge> all;
  all.reserve(graph.edge_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      if (!graph[read].is_input()) all.push_back({graph[read].producer, node, read, EdgeKind::kRead});
    }
    for (const BufferId after : graph.after(node)) {
      const NodeId earlier = graph[after].producer;
      if (earlier == kNoNode) continue;
      const EdgeKind kind = bond_of_after_edge(graph, earlier, node);
      all.push_back({earlier, node, after, kind});
      if (kind != EdgeKind::kWaitOrder) continue;
      for (const BufferId awaited : graph.reads(earlier)) {
        const NodeId source = graph[awaited].producer;
        if (source != kNoNode && is_collective(graph[source].kind)) {
          all.push_back({source, node, after, EdgeKind::kCollectiveOrder});
        }
      }
    }
  }
  return all;
}

}  // namespace peakfuzz::schedule::oracle
