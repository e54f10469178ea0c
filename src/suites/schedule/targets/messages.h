// Reads a schedule worker's messages. Each function throws an InputError that names the field.
#pragma once

#include <string>
#include <unordered_map>

#include "src/base/field.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

using NodesByName = std::unordered_map<std::string, NodeId>;

NodesByName nodes_by_name(const Graph& graph);

// Leaves out what follows from the worker's extensions.
Capabilities read_hello(const Field& hello);

void read_answer(const Field& reply, const Request& request, const NodesByName& nodes, Answer& answer);

}  // namespace peakfuzz::schedule
