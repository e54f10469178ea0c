// Some methods meet a graph in another form than a scheduler's. They are asked about that form, and judged on it.
#pragma once

#include <optional>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

// The graph as a functional FX graph has it, on which PyTorch's accounting for those agrees with the oracle's. Each
// node makes one fresh buffer, and nothing is dead. A collective reads one buffer and has one wait, whose result is a
// copy. There are no `after` edges, and an input that can't be freed is returned. Nodes keep their ids and names.
Graph functional_form(const Graph& graph);

// None if the method takes the graph as it is. Nodes keep their ids.
std::optional<Graph> in_form_for(const MethodInfo& method, const Graph& graph);

}  // namespace peakfuzz::schedule
