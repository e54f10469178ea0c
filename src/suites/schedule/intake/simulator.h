// The JSON that PyTorch writes for its memory simulator: nodes that list their buffers, and buffers that list what
// their node keeps alive.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/intake/imported.h"

namespace peakfuzz::schedule::intake {

// Throws InputError.
Imported parse_simulator(std::string_view json_text, const std::string& name, const std::string& source);

// Its timeline is the graph's. `losses` receives what the graph has and the format can't hold.
std::string simulator_text(const Graph& graph, std::vector<std::string>& losses);

}  // namespace peakfuzz::schedule::intake
