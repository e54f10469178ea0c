// Reads a schedule worker's messages. Each function throws an InputError that names the field.
#pragma once

#include <string>
#include <unordered_map>

#include "src/base/field.h"
#include "src/graph/answer.h"
#include "src/graph/graph.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {

using NodesByName = std::unordered_map<std::string, NodeId>;

NodesByName nodes_by_name(const Graph& graph);

// All but the name, and whether it estimates.
TargetInfo read_hello(const Field& hello);

void read_answer(const Field& reply, const Request& request, const NodesByName& nodes, Answer& answer);

}  // namespace peakfuzz
