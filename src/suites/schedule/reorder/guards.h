#pragma once

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// Whether the `after` edge from `earlier` to `later` guards a value. If not, it only orders collectives.
bool guards_value(const Graph& graph, NodeId earlier, NodeId later);

}  // namespace peakfuzz::schedule
