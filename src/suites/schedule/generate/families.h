#pragma once

#include <cstddef>
#include <span>

#include "src/base/random.h"
#include "src/engine/catalogue.h"
#include "src/suites/schedule/generate/emitter.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// The outline of a kind of graph. The emitter and the mix supply the detail.
// Its recipe emits at least one node, and is called again while there is room, with the value that it returned.
using GraphFamily = Family<Value (*)(Emitter& emitter, Value from)>;

std::span<const GraphFamily> families();

// Has exactly `nodes` nodes.
Graph generate_graph(const GraphFamily& family, std::size_t nodes, Random& random);

// Makes some plain compute nodes sends, receives, conditionals or random draws.
Graph with_effects(const Graph& graph, Random& random);

// Has some of its kernels read only a part of a buffer.
Graph with_partial_reads(const Graph& graph, Random& random);

}  // namespace peakfuzz::schedule
