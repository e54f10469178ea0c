#include "src/suites/schedule/variants.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule {
namespace {

// The new names sort the other way round from the old ones, so any tie that is broken by name flips.
template <class Id, class Rename>
void reverse_names(const Graph& graph, IdRange<Id> ids, char prefix, Rename rename) {
  std::vector<std::pair<std::string, Id>> sorted;
  for (const Id id : ids) sorted.emplace_back(graph.name(id), id);
  std::ranges::sort(sorted);
  for (std::size_t rank = 0; rank < sorted.size(); ++rank)
    rename(sorted[rank].second, text("{}{:07}", prefix, sorted.size() - rank));
}

Graph renamed(const Graph& graph) {
  Draft draft(graph);
  reverse_names(graph, graph.nodes(), 'n',
                [&](NodeId id, std::string name) { draft.nodes[index_of(id)].name = std::move(name); });
  reverse_names(graph, graph.buffers(), 'b',
                [&](BufferId id, std::string name) { draft.buffers[id].name = std::move(name); });
  return draft.build();
}

// By a power of two, which leaves the rounding of a budget as it is.
std::optional<GraphFile> scaled(const Graph& graph, Settings settings) {
  constexpr Bytes kFactor = 1 << 16;
  constexpr double kLargestThreshold = 0x1p53 / kFactor;
  Bytes total = 0;
  for (const BufferId id : graph.buffers()) total += graph[id].extent();
  const double threshold = settings[Setting::kSizeThreshold];
  if (total > kMaxTotalBytes / kFactor || threshold > kLargestThreshold) return std::nullopt;
  if (threshold != 0) settings.set(Setting::kSizeThreshold, threshold * kFactor);
  Draft draft(graph);
  for (Draft::Buffer& buffer : draft.buffers) {
    buffer.size *= kFactor;
    if (buffer.size_alloc) *buffer.size_alloc *= kFactor;
    if (buffer.size_free) *buffer.size_free *= kFactor;
  }
  for (Draft::Node& node : draft.nodes) {
    for (ReadDetail& read : node.read_details) {
      if (read.size > kMaxTotalBytes / kFactor) return std::nullopt;
      read.size *= kFactor;
    }
  }
  return GraphFile{draft.build(), settings};
}

}  // namespace

std::optional<GraphFile> make_variant(std::string_view variant, const Graph& graph, const Settings& settings) {
  if (variant == "scale") return scaled(graph, settings);
  return GraphFile{variant == "rename" ? renamed(graph) : graph, settings};
}

std::optional<Graph> guards_as_reads(const Graph& graph) {
  std::optional<Draft> draft;
  for (const oracle::Edge& edge : oracle::edges(graph)) {
    if (edge.kind != oracle::EdgeKind::kValueGuard) continue;
    if (!draft) draft.emplace(graph);
    Draft::Node& node = draft->nodes[index_of(edge.later)];
    std::erase(node.after, edge.through);
    if (std::ranges::contains(graph.reads(edge.later), edge.through)) continue;
    node.reads.push_back(edge.through);
    node.read_details.push_back({.buffer = edge.through, .weak = true});
  }
  if (!draft) return std::nullopt;
  // A new read can make an edge between collectives a guard.
  Graph converted = draft->build();
  std::optional<Graph> again = guards_as_reads(converted);
  return again ? std::move(again) : std::move(converted);
}

Order contrary_order(const Graph& graph) {
  const Plan plan(graph);
  IdVector<NodeId, std::size_t> waiting_for(plan.size());
  Order ready;
  for (const NodeId node : graph.nodes()) {
    waiting_for[node] = plan.predecessors[node].size();
    if (waiting_for[node] == 0) ready.push_back(node);
  }
  Order order;
  order.reserve(plan.size());
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const NodeId successor : plan.successors[order.back()]) {
      if (--waiting_for[successor] == 0) ready.push_back(successor);
    }
  }
  return order;
}

std::vector<Window> sample_windows(std::size_t steps) {
  if (steps == 0) return {};
  const std::size_t last = steps - 1;
  return {{0, last}, {0, 0}, {last, last}, {0, last / 2}, {steps / 2, last}, {steps / 3, last - steps / 3}};
}

}  // namespace peakfuzz::schedule
