// From a program to the graph that the reorder methods take.
#pragma once

#include <utility>
#include <vector>

#include "src/graph/graph.h"
#include "src/program/dependencies.h"
#include "src/program/program.h"

namespace peakfuzz::program {

// Node N is the operation `live[N]`. Each collective comes after the one before it.
Graph lower(const Program& program, const Dependencies& dependencies, const std::vector<OpId>& live);

// The edges of that graph, between operations.
std::vector<std::pair<OpId, OpId>> operation_edges(const Graph& graph, const std::vector<OpId>& live);

}  // namespace peakfuzz::program
