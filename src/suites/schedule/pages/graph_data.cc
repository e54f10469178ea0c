#include "src/suites/schedule/pages/graph_data.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/suites/schedule/oracle/oracle.h"

namespace peakfuzz::schedule {
namespace {

Json id_data(NodeId node) { return node == kNoNode ? Json(-1) : Json(index_of(node)); }

template <class Range>
Json buffers_data(const Range& buffers) {
  Json list = Json::array();
  for (const BufferId id : buffers) list.push(index_of(id));
  return list;
}

// The tuple that allocates a buffer's bytes, or the buffer itself. An imported graph may have only size_alloc and
// size_free, and no marked tuples. There the tuple is the producer's read that allocates more than it frees.
BufferId allocator_of(const Graph& graph, BufferId id) {
  if (graph[id].size_alloc && *graph[id].size_alloc < graph[id].size_free.value_or(graph[id].size)) {
    for (const BufferId read : graph.reads(graph[id].producer)) {
      const Buffer& whole = graph[read];
      if (!whole.is_input() && whole.size_alloc.value_or(whole.size) > whole.size_free.value_or(whole.size))
        return read;
    }
  }
  while (graph[id].member_of != kNoBuffer) id = graph[id].member_of;
  return id;
}

Json node_data(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const Labels& labels = graph.labels();
  Json json = Json::object({{"name", graph.name(id)}, {"kind", kKindNames[index_of(node.kind)]}});
  json.set("reads", buffers_data(graph.reads(id))).set("after", buffers_data(graph.after(id)));
  json.set("outputs", buffers_data(graph.outputs(id)));
  if (node.runtime_ns != 0) json.set("runtime_ns", node.runtime_ns);
  if (node.group != 0)
    json.set("group", node.group <= labels.groups.size() ? labels.groups[node.group - 1] : node.group);
  if (!labels.origins.empty() && !labels.origins[id].is_null()) json.set("origin", labels.origins[id]);
  return json;
}

Json buffer_data(const Graph& graph, BufferId id, const Holding& holding) {
  const Buffer& buffer = graph[id];
  Json json = Json::object({{"name", graph.name(id)}, {"size", exact_json(buffer.size)}});
  json.set("producer", id_data(buffer.producer));
  json.set("held", exact_json(holding.bytes)).set("since", id_data(holding.since));
  if (buffer.mutates != kNoBuffer) json.set("mutates", index_of(buffer.mutates));
  if (buffer.member_of != kNoBuffer) json.set("member_of", index_of(buffer.member_of));
  if (buffer.tuple) json.set("tuple", true);
  if (buffer.freeable) json.set("freeable", true);
  if (buffer.returned) json.set("returned", true);
  return json;
}

}  // namespace

IdVector<BufferId, Holding> holdings(const Graph& graph) {
  IdVector<BufferId, Holding> held(graph.buffer_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      if (graph[read].freeable) held[read].bytes = graph[read].size;
    }
    for (const BufferId id : graph.outputs(node))
      held[id] = {graph[id].size_free.value_or(graph[id].size), graph[allocator_of(graph, id)].producer};
  }
  return held;
}

Json exact_json(std::int64_t bytes) {
  constexpr std::int64_t kMostExact = std::int64_t{1} << 53;
  return bytes > -kMostExact && bytes < kMostExact ? Json(bytes) : Json(std::to_string(bytes));
}

Json graph_data(const Graph& graph) {
  const IdVector<BufferId, Holding> held = holdings(graph);
  Json nodes = Json::array();
  Json buffers = Json::array();
  for (const NodeId id : graph.nodes()) nodes.push(node_data(graph, id));
  for (const BufferId id : graph.buffers()) buffers.push(buffer_data(graph, id, held[id]));
  Json json;
  json.set("nodes", std::move(nodes)).set("buffers", std::move(buffers));
  return json;
}

Json order_data(std::span<const NodeId> order) {
  Json list = Json::array();
  for (const NodeId node : order) list.push(id_data(node));
  return list;
}

Json timeline_data(std::span<const Step> timeline) {
  Json list = Json::array();
  for (const Step& step : timeline) list.push(Json::array({exact_json(step.after_alloc), exact_json(step.after_free)}));
  return list;
}

Json schedule_data(const Graph& graph, const Order& order) {
  oracle::Memory memory(graph);
  Json json;
  json.set("order", order_data(order)).set("timeline", timeline_data(memory.timeline(order)));
  json.set("freed_by", order_data(memory.last_users(order)));
  return json;
}

bool can_run(const Graph& graph, const Order& order) {
  IdVector<NodeId, std::uint8_t> ran(graph.node_count());
  const auto exists = [&](BufferId id) { return graph[id].is_input() || ran[graph[id].producer] != 0; };
  for (const NodeId node : order) {
    if (index_of(node) >= ran.size() || ran[node] != 0 || !std::ranges::all_of(graph.reads(node), exists)) return false;
    ran[node] = 1;
  }
  return order.size() == ran.size();
}

}  // namespace peakfuzz::schedule
