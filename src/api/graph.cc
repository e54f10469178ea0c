#include <algorithm>
#include <stdexcept>

#include "peakfuzz/scheduler.h"
#include "src/api/internal.h"
#include "src/base/random.h"
#include "src/engine/shrinks.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reductions.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz::api {

struct Graph::Data {
  CasePtr whole;
  std::vector<Node> nodes;
  std::vector<Buffer> buffers;
};

namespace {

using Source = schedule::Graph;

static_assert(static_cast<int>(Kind::kWait) == static_cast<int>(schedule::Kind::kWait) &&
              schedule::kKindNames.size() == 5);

void sort_without_repeats(std::vector<std::size_t>& indexes) {
  std::ranges::sort(indexes);
  indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
}

Node public_node(const Source& graph, schedule::NodeId id) {
  Node node = {graph.name(id), static_cast<Kind>(graph[id].kind), graph[id].group, graph[id].runtime_ns};
  const auto follow = [&](schedule::BufferId buffer, std::vector<std::size_t>& edges) {
    edges.push_back(index_of(buffer));
    if (!graph[buffer].is_input()) node.predecessors.push_back(index_of(graph[buffer].producer));
  };
  for (const schedule::BufferId output : graph.outputs(id)) node.outputs.push_back(index_of(output));
  for (const schedule::BufferId buffer : graph.after(id)) follow(buffer, node.after);
  for (schedule::BufferId read : graph.reads(id)) {
    follow(read, node.reads);
    do {
      node.keeps_alive.push_back(index_of(read));
      read = graph[read].mutates;
    } while (read != schedule::kNoBuffer && !graph[read].is_input());
  }
  sort_without_repeats(node.keeps_alive);
  sort_without_repeats(node.predecessors);
  return node;
}

// Resolves tuples, stated sizes, inputs and results, so that a scheduler needs to know none of those rules.
std::vector<Buffer> public_buffers(const Source& graph) {
  std::vector<Buffer> buffers(graph.buffer_count());
  for (const schedule::BufferId id : graph.buffers()) {
    if (graph[id].is_input()) continue;
    schedule::BufferId holder = id;
    while (graph[holder].member_of != schedule::kNoBuffer) holder = graph[holder].member_of;
    buffers[index_of(holder)].allocates += graph[id].size;
    buffers[index_of(id)].frees = graph[id].size;
  }
  for (const schedule::NodeId node : graph.nodes()) {
    for (const schedule::BufferId read : graph.reads(node)) {
      if (graph[read].freeable) buffers[index_of(read)].allocates = buffers[index_of(read)].frees = graph[read].size;
    }
  }
  for (const schedule::BufferId id : graph.buffers()) {
    const schedule::Buffer& source = graph[id];
    Buffer& buffer = buffers[index_of(id)];
    buffer.name = graph.name(id);
    buffer.returned = source.returned;
    buffer.allocates = source.size_alloc.value_or(buffer.allocates);
    buffer.frees = source.returned ? 0 : source.size_free.value_or(buffer.frees);
    if (!source.is_input()) buffer.producer = index_of(source.producer);
    if (source.mutates != schedule::kNoBuffer) buffer.mutates = index_of(source.mutates);
  }
  return buffers;
}

}  // namespace

std::unique_ptr<Suite> outsiders_suite(std::size_t most_nodes) {
  return schedule::suite_kind().make({.target = {.target = "exec:in-process"},
                                      .methods = {"scheduler"},
                                      .least_nodes = std::min<std::size_t>(2, most_nodes),
                                      .most_nodes = most_nodes,
                                      .vary_settings = false});
}

Graph Internal::graph_of(CasePtr whole) {
  const Source& graph = schedule::ScheduleCase::of(*whole).graph;
  Graph::Data data = {.whole = std::move(whole), .buffers = public_buffers(graph)};
  for (const schedule::NodeId node : graph.nodes()) data.nodes.push_back(public_node(graph, node));
  return Graph(std::make_shared<const Graph::Data>(std::move(data)));
}

const CasePtr& Internal::case_of(const Graph& graph) { return graph.data_->whole; }

Graph Graph::parse(std::string_view json) { return Internal::graph_of(outsiders_suite()->parse(json, "the graph")); }

Graph Graph::random(std::uint64_t seed, std::size_t most_nodes) {
  if (most_nodes == 0 || most_nodes > schedule::kMaxNodes)
    throw std::invalid_argument("most_nodes must be from 1 to 5 million");
  Random random(seed);
  return Internal::graph_of(outsiders_suite(most_nodes)->generate(random));
}

const std::vector<Node>& Graph::nodes() const { return data_->nodes; }

const std::vector<Buffer>& Graph::buffers() const { return data_->buffers; }

std::string Graph::json() const { return data_->whole->text(); }

std::vector<Step> Graph::timeline(const Order& order) const {
  const Source& graph = schedule::ScheduleCase::of(*data_->whole).graph;
  Order distinct = order;
  sort_without_repeats(distinct);
  if (order.size() != nodes().size() || distinct.size() != order.size() ||
      (!order.empty() && distinct.back() >= order.size()))
    throw std::invalid_argument("an order must have each node once");
  schedule::Order ids;
  for (const std::size_t node : order) ids.push_back(static_cast<schedule::NodeId>(node));
  schedule::oracle::Memory truth(graph);
  std::vector<Step> steps;
  for (const schedule::Step& step : truth.timeline(ids)) steps.push_back({step.after_alloc, step.after_free});
  return steps;
}

Bytes Graph::peak(const Order& order) const {
  const std::vector<Step> steps = timeline(order);
  return steps.empty() ? 0 : std::ranges::max(steps, {}, &Step::after_alloc).after_alloc;
}

std::vector<std::function<std::optional<Graph>()>> Graph::shrinks() const {
  std::vector<std::function<std::optional<Graph>()>> steps;
  for (const Shrink& shrink : shrinks_of(*data_->whole, schedule::reductions())) {
    steps.emplace_back([shrink, whole = data_->whole] {
      const CasePtr smaller = shrink.apply(*whole);
      return smaller != nullptr ? std::optional(Internal::graph_of(smaller)) : std::nullopt;
    });
  }
  return steps;
}

}  // namespace peakfuzz::api
