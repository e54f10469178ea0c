// How a method's work grows, and whether it survives a long chain. The case is a motif of a few nodes, which is what
// gets minimized, and the method runs on more and more copies of it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "src/suites/schedule/case.h"
#include "src/suites/schedule/check_context.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// The copies, joined as the motif's `repeat` says. Their collectives form one chain. In series, each copy reads the one
// before, and its buffers are a byte smaller, so that an order by size runs against the edges.
Graph repeated(const Graph& motif, std::size_t copies);

// If the case has no `repeat`, the motif to copy is derived from its graph. `methods` holds no pipelines.
void check_cost(CheckContext& context, const ScheduleCase& judged, std::span<const std::string> methods);
// The same on a plain chain, which is as deep as a graph of its size can be.
void check_deepest_graph(CheckContext& context, std::span<const std::string> methods);

}  // namespace peakfuzz::schedule
