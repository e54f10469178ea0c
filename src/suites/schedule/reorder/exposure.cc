#include "src/suites/schedule/reorder/exposure.h"

#include <algorithm>
#include <cstdint>
#include <span>

namespace peakfuzz::schedule {

Exposure::Exposure(const Graph& graph, const Settings& settings, const Order& order)
    : graph_(graph),
      order_(order),
      collective_scale_(settings[Setting::kCommMultiplier]),
      compute_scale_(settings[Setting::kComputeMultiplier]) {}

double Exposure::runtime_ns(NodeId node) const {
  return graph_[node].runtime_ns * (is_collective(graph_[node].kind) ? collective_scale_ : compute_scale_);
}

bool Exposure::reads_from(NodeId reader, NodeId producer) const {
  return std::ranges::any_of(graph_.reads(reader), [&](BufferId read) { return graph_[read].producer == producer; });
}

Overlap Exposure::of_collective(std::size_t step) const {
  const NodeId collective = order_[step];
  Overlap overlap = {.communication_ns = runtime_ns(collective)};
  for (std::size_t later = step + 1; later < order_.size(); ++later) {
    const NodeId node = order_[later];
    const Kind kind = graph_[node].kind;
    if (kind == Kind::kSyncCollective || reads_from(node, collective)) break;
    if (kind != Kind::kCollective) overlap.compute_ns += runtime_ns(node);
  }
  return overlap;
}

Overlap Exposure::of_wait(std::size_t step) const {
  Overlap overlap;
  // For each node, the latest call in which a passed wait read from it. Kept, so that a call costs only its own walk.
  thread_local std::vector<std::uint64_t> awaited_in;
  thread_local std::uint64_t calls = 0;
  const std::uint64_t call = ++calls;
  awaited_in.resize(std::max(awaited_in.size(), graph_.node_count()));
  for (std::size_t earlier = step; earlier-- > 0;) {
    const NodeId node = order_[earlier];
    const Kind kind = graph_[node].kind;
    for (const BufferId read : kind == Kind::kWait ? graph_.reads(node) : std::span<const BufferId>()) {
      if (!graph_[read].is_input()) awaited_in[index_of(graph_[read].producer)] = call;
    }
    if (!is_collective(kind)) {
      overlap.compute_ns += runtime_ns(node);
    } else if (reads_from(order_[step], node)) {
      overlap.communication_ns = runtime_ns(node);
      break;
    } else if (kind == Kind::kSyncCollective || awaited_in[index_of(node)] == call) {
      overlap.compute_ns = 0;  // Collectives finish in order, so a later one's wait also ends ours.
    }
  }
  return overlap;
}

bool trade_compute(const Overlap& own, std::vector<Overlap>& others, double runtime_ns) {
  if (runtime_ns <= 0 || others.empty()) return true;
  double change = own.exposed_ns(-runtime_ns) - own.exposed_ns();
  for (const Overlap& other : others) change += other.exposed_ns(runtime_ns) - other.exposed_ns();
  if (change > 0) return false;
  for (Overlap& other : others) other.compute_ns -= runtime_ns;
  return true;
}

}  // namespace peakfuzz::schedule
