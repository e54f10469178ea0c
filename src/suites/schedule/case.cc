#include "src/suites/schedule/case.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <string_view>

#include "src/base/random.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/realism.h"

namespace peakfuzz::schedule {
namespace {

// A feature of a node that can be a condition of a cause. Each has a reduction pass that removes it. Being a collective
// or a wait is not one: the overlap methods need either, so that would split one cause in two.
struct NodeFeature {
  std::string_view name;
  bool (*holds)(const Graph&, NodeId);
};
struct BufferFeature {
  std::string_view name;
  bool (*holds)(const Buffer&);
};

constexpr std::array<NodeFeature, 13> kNodeFeatures = {{
    {"gemm", [](const Graph& graph, NodeId node) { return graph[node].kind == Kind::kGemm; }},
    {"sync collective", [](const Graph& graph, NodeId node) { return graph[node].kind == Kind::kSyncCollective; }},
    {"reduce-scatter",
     [](const Graph& graph, NodeId node) { return graph[node].collective == CollectiveOp::kReduceScatter; }},
    {"all-to-all", [](const Graph& graph, NodeId node) { return graph[node].collective == CollectiveOp::kAllToAll; }},
    {"weak read",
     [](const Graph& graph, NodeId node) { return std::ranges::any_of(graph.read_details(node), &ReadDetail::weak); }},
    {kPartialRead,
     [](const Graph& graph, NodeId node) { return !std::ranges::all_of(graph.read_details(node), &ReadDetail::weak); }},
    {"effect", [](const Graph& graph, NodeId node) { return graph[node].effect != Effect::kNone; }},
    {"running times", [](const Graph& graph, NodeId node) { return graph[node].runtime_ns != 0; }},
    {"process groups", [](const Graph& graph, NodeId node) { return graph[node].group != 0; }},
    {"several outputs", [](const Graph& graph, NodeId node) { return graph.outputs(node).size() > 1; }},
    {"node without outputs", [](const Graph& graph, NodeId node) { return graph.outputs(node).empty(); }},
    {"after edge", [](const Graph& graph, NodeId node) { return !graph.after(node).empty(); }},
    {kAfterEdgeOnInput,
     [](const Graph& graph, NodeId node) {
       return std::ranges::any_of(graph.after(node), [&](BufferId buffer) { return graph[buffer].is_input(); });
     }},
}};

constexpr std::array<BufferFeature, 6> kBufferFeatures = {{
    {"freeable input", [](const Buffer& buffer) { return buffer.freeable; }},
    {"graph output", [](const Buffer& buffer) { return buffer.returned; }},
    {"mutation", [](const Buffer& buffer) { return buffer.mutates != kNoBuffer; }},
    {"tuple", [](const Buffer& buffer) { return buffer.tuple; }},
    {"stated sizes", [](const Buffer& buffer) { return buffer.size_alloc || buffer.size_free; }},
    {"large sizes", [](const Buffer& buffer) { return buffer.extent() >= Bytes{1} << 30; }},
}};

// The minimizer prefers a size of 1 to 0, so a zero in a minimized case is one that the fault needs.
std::uint64_t size_cost(Bytes size) { return size == 0 ? 2 : size; }

std::uint64_t real_cost(double value) {
  return value == 0 ? 0 : value == 1 ? 1 : 1 + std::bit_width(static_cast<std::uint64_t>(std::min(value, 1e18)) + 1);
}

}  // namespace

std::string ScheduleCase::text() const { return graph_text(graph, settings); }

std::string ScheduleCase::why_unrealistic() const { return first_unrealistic_shape(graph); }

Complexity ScheduleCase::complexity() const {
  std::uint64_t traits = settings.count();
  std::uint64_t reals = 0;
  std::uint64_t bytes = 0;
  for (const NodeId node : graph.nodes()) {
    for (const NodeFeature& feature : kNodeFeatures) traits += feature.holds(graph, node) ? 1 : 0;
    traits += (is_communication(graph[node].kind) ? 1 : 0) + graph.after(node).size();
    traits += (graph[node].collective != CollectiveOp::kUnstated ? 1 : 0) + graph.read_details(node).size();
    reals += real_cost(graph[node].runtime_ns);
    for (const ReadDetail& read : graph.read_details(node)) bytes += size_cost(read.size);
  }
  for (const BufferId id : graph.buffers()) {
    const Buffer& buffer = graph[id];
    for (const BufferFeature& feature : kBufferFeatures) traits += feature.holds(buffer) ? 1 : 0;
    traits += buffer.member_of != kNoBuffer ? 1 : 0;
    bytes += size_cost(buffer.size) + buffer.size_alloc.value_or(0) + buffer.size_free.value_or(0);
  }
  for (const Setting setting : all_settings())
    reals += settings.has(setting) ? real_cost(std::max(0.0, settings[setting])) : 0;
  for (const std::vector<Bytes>& row : graph.other_ranks().sizes) {
    traits += row.size();
    for (const Bytes size : row) bytes += size_cost(size);
  }
  for (const std::vector<double>& row : graph.other_ranks().runtimes_ns) {
    traits += row.size();
    for (const double runtime : row) reals += real_cost(runtime);
  }
  traits += graph.repeat() != Repeat::kNone ? 1 : 0;
  const Labels& labels = graph.labels();
  const std::uint64_t names = (labels.nodes.empty() ? 0 : 1) + (labels.graph.empty() ? 0 : 1);
  return {nodes(), traits, graph.buffer_count(), graph.edge_count(), reals, bytes, names};
}

std::vector<std::string> ScheduleCase::conditions(const Settings& pinned) const {
  std::vector<std::string> found;
  const auto any = [](auto ids, auto holds) {
    for (const auto id : ids) {
      if (holds(id)) return true;
    }
    return false;
  };
  for (const NodeFeature& feature : kNodeFeatures) {
    if (any(graph.nodes(), [&](NodeId node) { return feature.holds(graph, node); })) found.emplace_back(feature.name);
  }
  for (const BufferFeature& feature : kBufferFeatures) {
    if (any(graph.buffers(), [&](BufferId id) { return feature.holds(graph[id]); })) found.emplace_back(feature.name);
  }
  for (const Setting setting : all_settings()) {
    if (settings.has(setting) && !pinned.has(setting)) found.emplace_back(info(setting).name);
  }
  return found;
}

std::uint64_t ScheduleCase::fingerprint() const {
  std::uint64_t hash = graph.edge_count();
  for (const NodeId node : graph.nodes()) hash = hash * 31 + index_of(graph[node].kind) + graph.reads(node).size() * 5;
  for (const BufferId id : graph.buffers()) hash = hash * 31 + static_cast<std::uint64_t>(graph[id].size);
  return scramble(hash);
}

CasePtr make_case(Graph graph, const Settings& settings) {
  return std::make_shared<ScheduleCase>(std::move(graph), settings);
}

}  // namespace peakfuzz::schedule
