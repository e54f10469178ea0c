// The `peakfuzz.graph` format.
#pragma once

#include <string>
#include <string_view>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

inline constexpr std::string_view kGraphFormat = "peakfuzz.graph";
inline constexpr int kGraphVersion = 1;

// A graph, and the settings to run it under.
struct GraphFile {
  Graph graph;
  Settings settings;
};

// Both throw an InputError that names the source, the node and the field.
GraphFile parse_graph(std::string_view json_text, std::string_view source);
GraphFile read_graph(const std::string& path);

// The text of a file, one node to a line.
std::string graph_text(const Graph& graph, const Settings& settings = {});
// The graph alone, on one line.
std::string graph_line(const Graph& graph);

}  // namespace peakfuzz::schedule
