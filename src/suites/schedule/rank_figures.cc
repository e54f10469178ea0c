#include "src/suites/schedule/rank_figures.h"

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule {
namespace {

template <class Figure>
Figure figure_on(std::size_t rank, Figure own, const std::vector<Figure>& others) {
  return rank > 0 && rank <= others.size() ? others[rank - 1] : own;
}

// Calls `edit(place, own figure, the other ranks' figures)`.
template <class Edit>
void each_figure(Draft& draft, Edit edit) {
  std::size_t place = 0;
  for (Draft::Buffer& buffer : draft.buffers) edit(place++, buffer.size, buffer.other_sizes);
  for (Draft::Node& node : draft.nodes) edit(place++, node.runtime_ns, node.other_runtimes_ns);
}

// Rounds away from `size`, so that a small one changes too.
Bytes scaled(Bytes size, Bytes percent) {
  const Bytes change = percent - 100;
  const Bytes rounding = change > 0 ? 99 : -99;
  const Bytes result = size + size / 100 * change + (size % 100 * change + rounding) / 100;
  return size == 0 ? 0 : std::clamp<Bytes>(result, 1, kMaxTotalBytes);
}

void scale_sizes(Draft& draft, const IdVector<BufferId, bool>& chosen, const std::vector<Bytes>& percents) {
  for (const BufferId id : draft.buffers.ids()) {
    if (!chosen[id]) continue;
    Draft::Buffer& buffer = draft.buffers[id];
    buffer.other_sizes.clear();
    for (const Bytes percent : percents)
      buffer.other_sizes.push_back(scaled(std::min(buffer.size, kMaxTotalBytes / 4), percent));
  }
}

// A dimension that the ranks don't divide: the later ranks hold less of what some collectives send or receive.
void shard_unevenly(Draft& draft, std::size_t ranks, Random& random) {
  IdVector<BufferId, bool> sharded(draft.buffers.size());
  for (const Draft::Node& node : draft.nodes) {
    if (!is_collective(node.kind) || random.percent(25)) continue;
    for (const BufferId buffer : random.percent(50) ? node.reads : node.outputs) sharded[buffer] = true;
  }
  std::vector<Bytes> percents(ranks - 1, 100);
  const auto short_by = static_cast<Bytes>(random.skewed(3, 50));
  for (std::size_t i = random.below(percents.size()); i < percents.size(); ++i) percents[i] -= short_by;
  scale_sizes(draft, sharded, percents);
}

// Some buffers have a dimension, such as the number of tokens, that is each rank's own.
void vary_a_dimension(Draft& draft, std::size_t ranks, Random& random) {
  const auto share = static_cast<unsigned>(random.between(20, 80));
  IdVector<BufferId, bool> dynamic;
  while (dynamic.size() < draft.buffers.size()) dynamic.push_back(random.percent(share));
  std::vector<Bytes> percents(ranks - 1);
  const std::uint64_t reach = random.one_of({10U, 25U, 50U});
  for (Bytes& percent : percents) percent = static_cast<Bytes>(random.between(100 - reach, 100 + 2 * reach));
  scale_sizes(draft, dynamic, percents);
}

void add_noise(Draft& draft, std::size_t ranks, Random& random) {
  const std::uint64_t reach = random.one_of({5U, 20U, 50U});
  for (Draft::Node& node : draft.nodes) {
    node.other_runtimes_ns.resize(ranks - 1);
    for (double& runtime : node.other_runtimes_ns)
      runtime = std::min(node.runtime_ns, 1e300) * static_cast<double>(random.between(100 - reach, 100 + reach)) / 100;
  }
}

}  // namespace

Graph with_other_ranks(const Graph& graph, std::size_t ranks, Random& random) {
  Draft draft(graph);
  const bool timed = std::ranges::any_of(draft.nodes, [](const Draft::Node& node) { return node.runtime_ns > 0; });
  const std::uint64_t ways = random.between(1, timed ? 7 : 3);
  if ((ways & 1) != 0) vary_a_dimension(draft, ranks, random);
  if ((ways & 2) != 0) shard_unevenly(draft, ranks, random);
  if ((ways & 4) != 0) add_noise(draft, ranks, random);
  return draft.build();
}

Graph with_aligned_runtimes(const Graph& graph) {
  Draft draft(graph);
  const std::size_t ranks = graph.rank_count();
  for (Draft::Node& node : draft.nodes) {
    std::vector<double> all = std::move(node.other_runtimes_ns);
    all.resize(ranks, node.runtime_ns);
    std::ranges::sort(all);
    node.runtime_ns = all[(ranks - 1) / 2];
    node.other_runtimes_ns.clear();
  }
  return draft.build();
}

std::optional<Graph> with_chained_collectives(const Graph& graph) {
  IdVector<NodeId, NodeId> previous(graph.node_count(), kNoNode);
  NodeId last = kNoNode;
  for (const NodeId node : graph.nodes()) {
    if (is_collective(graph[node].kind)) previous[node] = std::exchange(last, node);
  }
  for (const oracle::Edge& edge : oracle::edges(graph)) {
    if (previous[edge.later] == edge.earlier) previous[edge.later] = kNoNode;
  }
  if (std::ranges::all_of(previous, [](NodeId node) { return node == kNoNode; })) return std::nullopt;
  Draft draft(graph);
  for (const NodeId node : graph.nodes()) {
    if (previous[node] == kNoNode) continue;
    std::vector<BufferId>& outputs = draft.nodes[index_of(previous[node])].outputs;
    if (outputs.empty()) outputs.push_back(draft.add_buffer(0));
    draft.nodes[index_of(node)].after.push_back(outputs.front());
  }
  return draft.build();
}

std::vector<RankEvidence::Difference> rank_differences(const Graph& graph, std::size_t rank, std::size_t other) {
  std::vector<RankEvidence::Difference> differences;
  const auto add = [&](auto id, const char* figure, auto own, const auto& others) {
    const auto ours = figure_on(rank, own, others);
    const auto theirs = figure_on(other, own, others);
    if (ours != theirs) differences.push_back({graph.name(id), figure, {ours, theirs}});
  };
  const OtherRanks& others = graph.other_ranks();
  for (const BufferId id : others.sizes.ids()) add(id, "size", graph[id].size, others.sizes[id]);
  for (const NodeId id : others.runtimes_ns.ids()) add(id, "runtime_ns", graph[id].runtime_ns, others.runtimes_ns[id]);
  return differences;
}

void drop_ranks(Draft& draft, std::size_t begin, std::size_t end) {
  each_figure(draft, [&](std::size_t /*place*/, auto& own, auto& others) {
    if (others.empty()) return;
    std::remove_reference_t<decltype(others)> kept;
    for (std::size_t rank = 0; rank <= others.size(); ++rank) {
      if (rank < begin || rank >= end) kept.push_back(figure_on(rank, own, others));
    }
    if (!kept.empty()) own = kept.front();
    others.assign(kept.begin() + (kept.empty() ? 0 : 1), kept.end());
  });
}

void agree_on_figures(Draft& draft, std::size_t begin, std::size_t end) {
  each_figure(draft, [&](std::size_t place, auto& /*own*/, auto& others) {
    if (place >= begin && place < end) others.clear();
  });
}

void differ_only_in_figures(Draft& draft, std::size_t begin, std::size_t end) {
  each_figure(draft, [&](std::size_t place, auto& own, auto& others) {
    if (place >= begin && place < end) return;
    own = figure_on(1, own, others);
    others.clear();
  });
}

}  // namespace peakfuzz::schedule
