#pragma once

#include <string>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// The first shape in the graph that Inductor never emits, as a phrase. Empty if there is none. A node whose result
// nothing uses passes, since one with a side effect looks like that.
std::string first_unrealistic_shape(const Graph& graph);

}  // namespace peakfuzz::schedule
