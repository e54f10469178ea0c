#pragma once

#include <string>

#include "src/graph/graph.h"

namespace peakfuzz {

// The first shape in the graph that Inductor never emits, as a phrase. Empty if there is none. A node whose result
// nothing uses passes, since one with a side effect looks like that.
std::string first_oddity(const Graph& graph);

}  // namespace peakfuzz
