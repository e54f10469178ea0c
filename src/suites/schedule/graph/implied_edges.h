// Orders that a graph demands without naming an edge. Graph's constructor adds each as an `after` edge, so that no
// method, check or worker needs to know why it is there.
#pragma once

#include <optional>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// Whether reading a name that mutates this buffer decides when some bytes are freed, though the buffer is only a name
// itself. Such a mutation must follow the node that makes its target, or those bytes could die before they exist.
constexpr bool frees_as_a_name(const Buffer& buffer) {
  return buffer.mutates != kNoBuffer && buffer.size_free.value_or(0) != 0;
}

// The graph's `after` edges with the implied ones added. None if it lacks none.
std::optional<Rows<NodeId, BufferId>> with_implied_edges(const Graph& graph);

}  // namespace peakfuzz::schedule
