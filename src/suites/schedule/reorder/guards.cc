#include "src/suites/schedule/reorder/guards.h"

namespace peakfuzz::schedule {

bool guards_value(const Graph& graph, NodeId earlier, NodeId later) {
  if (!is_communication(graph[earlier].kind) || !is_collective(graph[later].kind)) return true;
  for (const BufferId written : graph.outputs(later)) {
    // A fresh output is a storage of its own, which the earlier node can't have touched.
    const BufferId storage = graph.storage(written);
    for (const BufferId read : graph.reads(earlier)) {
      if (graph.storage(read) == storage) return true;
    }
    for (const BufferId output : graph.outputs(earlier)) {
      if (graph.storage(output) == storage) return true;
    }
  }
  return false;
}

}  // namespace peakfuzz::schedule
