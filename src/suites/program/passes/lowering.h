// From a program to the graph that the reorder methods take.
#pragma once

#include <utility>
#include <vector>

#include "src/suites/program/ir/program.h"
#include "src/suites/program/passes/dependencies.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::program {

// Node N is the operation `live[N]`. Each collective comes after the one before it.
schedule::Graph lower(const Program& program, const Dependencies& dependencies, const std::vector<OpId>& live);

// The edges of that graph, between operations.
std::vector<std::pair<OpId, OpId>> operation_edges(const schedule::Graph& graph, const std::vector<OpId>& live);

}  // namespace peakfuzz::program
