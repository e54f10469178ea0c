#pragma once

#include <string>
#include <vector>

#include "src/engine/failure.h"
#include "src/graph/graph.h"
#include "src/graph/settings.h"

namespace peakfuzz {

// The body of report.txt: the graph, the settings, and the evidence laid out for a reader.
std::string failure_details(const Graph& graph, const Settings& settings, const Failure& failure,
                            const std::vector<std::string>& notes);

}  // namespace peakfuzz
