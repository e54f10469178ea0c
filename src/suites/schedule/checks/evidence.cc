#include "src/suites/schedule/checks/evidence.h"

namespace peakfuzz::schedule {

NodeNames names_of(const Graph& graph, std::span<const NodeId> order) {
  NodeNames names;
  names.reserve(order.size());
  for (const NodeId node : order) names.push_back(index_of(node) < graph.node_count() ? graph.name(node) : "?");
  return names;
}

StepFigures figures_of(std::span<const Step> timeline) {
  StepFigures figures;
  figures.reserve(timeline.size());
  for (const Step& step : timeline) figures.push_back({step.after_alloc, step.after_free});
  return figures;
}

}  // namespace peakfuzz::schedule
