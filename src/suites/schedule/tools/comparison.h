#pragma once

#include "src/engine/suite_tools.h"
#include "src/suites/schedule/graph/graph_file.h"

namespace peakfuzz::schedule {

// What `inspect` shows of a graph: the order that each method gives it, beside the best possible, and its listings.
CaseView view_graph(GraphFile given, const ViewOptions& options);

}  // namespace peakfuzz::schedule
