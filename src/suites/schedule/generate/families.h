#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "src/base/random.h"
#include "src/graph/graph.h"
#include "src/suites/schedule/generate/emitter.h"

namespace peakfuzz {

// The outline of a kind of graph. The emitter and the mix supply the detail.
struct Family {
  std::string_view name;
  std::string_view summary;
  // Emits at least one node. It is called again while there is room, with the value that it returned.
  Value (*extend)(Emitter& emitter, Value from);
};

std::span<const Family> families();
// Throws InputError.
const Family& family_named(std::string_view name);

// Has exactly `nodes` nodes.
Graph generate_graph(const Family& family, std::size_t nodes, Random& random);

// Makes some plain compute nodes sends, receives, conditionals or random draws.
Graph with_effects(const Graph& graph, Random& random);

}  // namespace peakfuzz
