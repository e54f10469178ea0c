#include "src/suites/metadata/case.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "src/suites/metadata/graph/edits_file.h"

namespace peakfuzz::metadata {
namespace {

std::uint64_t literal_cost(const Literal& literal, const Literal& plain) {
  if (literal == plain) return 0;
  if (const auto* number = std::get_if<std::int64_t>(&literal)) return 1 + std::abs(*number);
  std::uint64_t cost = 1;
  if (const auto* dims = std::get_if<Dims>(&literal)) {
    for (const std::int64_t item : *dims) cost += 1 + std::abs(item);
  }
  return cost;
}

// The minimizer prefers a size of 2, because a dimension of size 1 has rules of its own.
std::uint64_t input_cost(const Call& input) {
  const Dims& shape = std::get<Dims>(input.literals[0]);
  std::uint64_t cost = input.literals[1] == Literal(contiguous_strides(shape)) ? 0 : 1;
  for (const std::int64_t size : shape) cost += size == 1 ? 3 : size;
  return cost;
}

}  // namespace

std::string EditsCase::text() const { return edits_text(sequence); }

Complexity EditsCase::complexity() const {
  std::uint64_t traits = sequence.outputs.size() + (sequence.reuses_addresses ? 1 : 0);
  std::uint64_t calls = 0;
  std::uint64_t literals = 0;
  sequence.each_node([&](const Node& node) {
    const Call& call = node.call;
    traits += is_symbolic_input(call) ? 1 : 0;
    calls += call.is_input() ? 1 : call.is("neg") ? 0 : call.is("alias") ? 1 : 2 * call.reads.size();
    literals += call.is_input() ? input_cost(call) : 0;
    for (std::size_t i = call.is_input() ? 2 : 0; i < call.literals.size(); ++i)
      literals += literal_cost(call.literals[i], call.op->parameters[i].plain);
  });
  return {nodes(), sequence.edits.size(), states.size(), traits, calls, literals, sequence.names.size()};
}

std::string EditsCase::why_unrealistic() const {
  const TypedGraph& graph = states.front().graph;
  std::set<NodeId> read;
  for (const NodeId node : graph.order()) read.insert(graph[node].reads.begin(), graph[node].reads.end());
  for (const Node& node : sequence.nodes) {
    if (!node.call.is_input() && !read.contains(node.id)) return "a node that nothing reads";
  }
  const std::vector<Tensor> start = boundary(graph, states.front().values);
  for (const State& state : states) {
    if (boundary(state.graph, state.values) != start) return "edits that change the metadata of an output";
  }
  return "";
}

bool EditsCase::has_symbolic_input() const {
  return std::ranges::any_of(sequence.nodes, is_symbolic_input, &Node::call);
}

bool EditsCase::has(Group group) const {
  bool found = false;
  sequence.each_node([&](const Node& node) { found = found || node.call.op->group == group; });
  return found;
}

CasePtr make_case(EditSequence sequence) {
  std::vector<NodeId> mentioned;
  sequence.each_reference([&](NodeId node) { mentioned.push_back(node); });
  std::ranges::sort(mentioned);
  std::erase_if(sequence.nodes, [&](const Node& node) {
    return node.call.is_input() && !std::ranges::binary_search(mentioned, node.id);
  });
  sequence.renumber();
  std::vector<State> states;
  if (compute_states(sequence, states) || states.back().graph.id_count() > kMaxNodes + 1) return nullptr;
  return std::make_shared<EditsCase>(std::move(sequence), std::move(states));
}

std::vector<Tensor> boundary(const TypedGraph& graph, const Values& values) {
  std::map<std::uint32_t, std::uint32_t> owners;  // Even for inputs, and odd for outputs.
  for (const NodeId node : graph.order()) {
    if (!graph[node].is_input()) break;
    for (const Tensor& input : values[node].tensors) owners[input.storage] = 2 * static_cast<std::uint32_t>(node);
  }
  std::vector<Tensor> outputs;
  for (const NodeId node : graph[kOutputNode].reads) {
    for (Tensor output : values[node].tensors) {
      output.storage = owners.emplace(output.storage, 2 * outputs.size() + 1).first->second;
      output.data_source = output.data_source != 0 ? 1 : 0;
      outputs.push_back(output);
    }
  }
  return outputs;
}

}  // namespace peakfuzz::metadata
