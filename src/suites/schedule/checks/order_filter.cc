#include "src/suites/schedule/checks/order_filter.h"

#include <limits>
#include <numeric>
#include <span>

namespace peakfuzz::schedule {
namespace {

using oracle::EdgeKind;

constexpr std::size_t kNoStep = std::numeric_limits<std::size_t>::max();

}  // namespace

OrderFilter::OrderFilter(Run& run)
    : run_(run), first_edge_(run.graph().node_count() + 1), step_before_(run.graph().node_count()) {
  for (const oracle::Edge& edge : run.truth.edges) {
    ++first_edge_[index_of(edge.later) + 1];
    has_reads_ = has_reads_ || edge.kind == EdgeKind::kRead;
    has_guards_ = has_guards_ || edge.kind == EdgeKind::kValueGuard;
  }
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
  for (const NodeId node : run.graph().nodes()) step_before_[node] = index_of(node);
  step_after_ = step_before_;
}

bool OrderFilter::keeps_nodes_and_edges(const Order& after, Window window) {
  for (std::size_t step = window.first; step <= window.last; ++step) {
    const NodeId node = after[step];
    if (index_of(node) >= step_after_.size() || step_after_[node] != kNoStep) return false;
    step_after_[node] = step;
  }
  for (const NodeId node : std::span(after).subspan(window.first, window.size())) {
    for (std::size_t i = first_edge_[index_of(node)]; i < first_edge_[index_of(node) + 1]; ++i) {
      const oracle::Edge& edge = run_.truth.edges[i];
      const bool held = step_before_[edge.earlier] < step_before_[node];
      const bool holds = step_after_[edge.earlier] < step_after_[node];
      if (held != holds && (edge.kind == EdgeKind::kRead || edge.kind == EdgeKind::kValueGuard)) return false;
    }
  }
  return true;
}

bool OrderFilter::passes(const MoveReplay& replay) {
  const bool taken = replay.move().taken;
  if (const auto& window = replay.window()) {
    const auto nodes = std::span(replay.before()).subspan(window->first, window->size());
    for (const NodeId node : nodes) step_after_[node] = kNoStep;
    const bool kept = keeps_nodes_and_edges(replay.after(), *window);
    // A taken move that loses a node is the last one to be checked, so its steps do not matter.
    for (const NodeId node : nodes)
      (taken ? step_before_ : step_after_)[node] = (taken ? step_after_ : step_before_)[node];
    if (!kept) return false;
  }
  if (!taken) return true;
  run_.applied("permutation");
  if (has_reads_) run_.applied("dependency");
  if (has_guards_) run_.applied("ordering");
  return true;
}

}  // namespace peakfuzz::schedule
