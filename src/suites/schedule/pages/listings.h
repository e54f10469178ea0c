// A graph as the text files of a debug folder. Steps are those of the starting order.
#pragma once

#include <string>
#include <string_view>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

std::string nodes_listing(const Graph& graph);
std::string buffers_listing(const Graph& graph);

// For Graphviz. The edge from `earlier` to `later` is drawn as the one that a method broke.
std::string dot_listing(const Graph& graph, std::string_view earlier = "", std::string_view later = "");

}  // namespace peakfuzz::schedule
