// What passes ask about a graph.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "src/suites/metadata/graph/typed_graph.h"

namespace peakfuzz::metadata {

// How Inductor lowers operations, by target. This is data, and each release has its own.
struct Lowering {
  std::set<std::string, std::less<>> fallbacks;
  std::set<std::string, std::less<>> realizes_inputs;

  // That of PyTorch 2.14.
  static const Lowering& standard();
};

// Whether the node's result is sure to become a buffer, rather than be fused into its users.
bool is_realized(const TypedGraph& graph, NodeId node, const Lowering& lowering);

// A module, and a function or method that its result goes to.
struct Pattern {
  const Operation* module;
  const Operation* function;
};

// Whether the node calls the function with the module's result first, and nothing else uses that result.
bool matches(const TypedGraph& graph, NodeId node, Pattern pattern);

// The multiplications and additions of a product or a convolution, without the bias. 0 for any other node.
std::int64_t count_flops(const TypedGraph& graph, NodeId node, const Values& values);

}  // namespace peakfuzz::metadata
