// What each edge of a graph demands of an order.
#pragma once

#include <cstdint>
#include <vector>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule::oracle {

enum class EdgeKind : std::uint8_t {
  kRead,
  kValueGuard,       // A write after a read, or an effect.
  kCollectiveOrder,  // Between two collectives, joined directly or through the first one's wait.
  kWaitOrder,        // From a wait to the next collective. Passing it leaves the collectives in their order.
};

// `earlier` must run before `later`.
struct Edge {
  NodeId earlier;
  NodeId later;
  BufferId through;
  EdgeKind kind;
};

// In the order of their later nodes.
std::vector<Edge> edges(const Graph& graph);

}  // namespace peakfuzz::schedule::oracle
