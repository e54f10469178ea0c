#include "src/suites/metadata/passes/updater.h"

#include <algorithm>
#include <utility>

namespace peakfuzz::metadata {

bool ChangeDetector::is_reached(const Call& call, const IdVector<NodeId, bool>& changed) {
  return std::ranges::any_of(call.reads, [&](NodeId read) { return changed[read]; });
}

Updater::Updater(const TypedGraph& graph, Values values, ChangeDetector& detector)
    : graph_(graph), detector_(detector), values_(std::move(values)), calls_(graph.id_count()) {
  for (const NodeId node : graph.order()) calls_[node] = graph[node];
}

std::vector<NodeId> Updater::update() {
  values_.resize(graph_.id_count());
  calls_.resize(graph_.id_count());
  // An undo may bring a removed node back, after what it reads has changed.
  for (const NodeId node : calls_.ids()) {
    if (graph_.has(node)) continue;
    calls_[node] = {};
    values_[node] = {};
  }
  std::vector<NodeId> recomputed;
  IdVector<NodeId, bool> changed(graph_.id_count());
  for (const NodeId node : graph_.order()) {
    if (node == kOutputNode) break;
    const Call& call = graph_[node];
    const bool is_new = calls_[node].op == nullptr;
    if (!is_new && detector_.same_call(node, calls_[node], call) && !detector_.is_reached(call, changed)) continue;
    calls_[node] = call;
    recomputed.push_back(node);
    Value value = infer(node, call, values_).value;
    if (value.known() && values_[node].known() && detector_.same_value(values_[node], value)) continue;
    values_[node] = std::move(value);
    changed[node] = true;
  }
  return recomputed;
}

}  // namespace peakfuzz::metadata
