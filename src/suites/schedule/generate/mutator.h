// Random edits of a graph. Draft::build() makes the result of each valid.
#pragma once

#include <cstddef>

#include "src/base/random.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// One edit that keeps the number of nodes: of an edge, a kind, a size, a buffer's role or a node's place.
void edit_in_place(Draft& draft, Random& random);

// A few edits of any sort, settings included. The result has from 1 to `most_nodes` nodes.
GraphFile mutate_graph(const Graph& graph, Settings settings, std::size_t most_nodes, Random& random);

// Splices a run of the donor's nodes into the graph, and wires it in.
Graph splice_graphs(const Graph& graph, const Graph& donor, std::size_t most_nodes, Random& random);

}  // namespace peakfuzz::schedule
