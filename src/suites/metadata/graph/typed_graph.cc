#include "src/suites/metadata/graph/typed_graph.h"

#include <algorithm>
#include <utility>

namespace peakfuzz::metadata {

TypedGraph::TypedGraph() : calls_{make_call("output", {})}, positions_(1), order_{kOutputNode} {}

std::size_t TypedGraph::position(NodeId node) const { return positions_[node]; }

std::vector<NodeId> TypedGraph::users(NodeId node) const {
  std::vector<NodeId> found;
  for (const NodeId later : std::span(order_).subspan(position(node) + 1)) {
    if (std::ranges::contains(calls_[later].reads, node)) found.push_back(later);
  }
  return found;
}

const char* TypedGraph::apply(const Step& step) {
  const bool adds = step.before.op == nullptr;
  const bool removes = step.after.op == nullptr;
  if (adds ? has(step.node) || !has(step.next) : !has(step.node) || calls_[step.node] != step.before)
    return "a later edit has changed the same nodes";
  const std::size_t at = position(adds ? step.next : step.node);
  for (const NodeId read : step.after.reads) {
    if (!has(read) || position(read) >= at) return "a node would read one that does not come before it";
  }
  if (removes && !users(step.node).empty()) return "a node that is still read would be removed";

  calls_.resize(std::max(calls_.size(), index_of(step.node) + 1));
  positions_.resize(calls_.size());
  calls_[step.node] = step.after;
  if (adds) order_.insert(order_.begin() + at, step.node);
  if (removes) order_.erase(order_.begin() + at);
  for (std::size_t i = at; (adds || removes) && i < order_.size(); ++i) positions_[order_[i]] = i;
  return nullptr;
}

std::optional<Refusal> propagate(const TypedGraph& graph, Values& values) {
  values.assign(graph.id_count(), {});
  for (const NodeId node : graph.order()) {
    if (node == kOutputNode) break;
    Inferred inferred = infer(node, graph[node], values);
    if (inferred.problem != nullptr) return Refusal{node, inferred.problem};
    values[node] = std::move(inferred.value);
  }
  for (const NodeId returned : graph[kOutputNode].reads) {
    if (values[returned].is_tuple) return Refusal{returned, "a graph can only return its results one by one"};
  }
  return std::nullopt;
}

}  // namespace peakfuzz::metadata
