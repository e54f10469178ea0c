#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule::oracle {
namespace {

bool touches(const Graph& graph, NodeId node, BufferId storage) {
  bool found = false;
  for (const BufferId read : graph.reads(node)) found = found || graph.storage(read) == storage;
  for (const BufferId output : graph.outputs(node)) found = found || graph.storage(output) == storage;
  return found;
}

Bond bond_of_after_edge(const Graph& graph, NodeId earlier, NodeId later) {
  if (!is_collective(graph[later].kind)) return Bond::kValueGuard;
  for (const BufferId output : graph.outputs(later)) {
    const BufferId target = graph[output].mutates;
    if (target != kNoBuffer && touches(graph, earlier, graph.storage(target))) return Bond::kValueGuard;
  }
  if (is_collective(graph[earlier].kind)) return Bond::kCollectiveOrder;
  return graph[earlier].kind == Kind::kWait ? Bond::kWaitOrder : Bond::kValueGuard;
}

}  // namespace

std::vector<Edge> edges(const Graph& graph) {
  std::vector<Edge> all;
  all.reserve(graph.edge_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      if (!graph[read].is_input()) all.push_back({graph[read].producer, node, read, Bond::kRead});
    }
    for (const BufferId after : graph.after(node)) {
      const NodeId earlier = graph[after].producer;
      if (earlier == kNoNode) continue;
      const Bond bond = bond_of_after_edge(graph, earlier, node);
      all.push_back({earlier, node, after, bond});
      if (bond != Bond::kWaitOrder) continue;
      for (const BufferId awaited : graph.reads(earlier)) {
        const NodeId source = graph[awaited].producer;
        if (source != kNoNode && is_collective(graph[source].kind)) {
          all.push_back({source, node, after, Bond::kCollectiveOrder});
        }
      }
    }
  }
  return all;
}

}  // namespace peakfuzz::schedule::oracle
