#include "src/suites/schedule/graph/graph.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/implied_edges.h"

namespace peakfuzz::schedule {
namespace {

[[noreturn]] void refuse(const Graph& graph, NodeId node, std::string_view problem) {
  throw InputError(text("node {}: {}", quoted(graph.name(node)), problem));
}

// The nodes from `from` to `to`, each needing the next. Empty if there is no such path.
std::vector<NodeId> path_of_needs(const Graph& graph, NodeId from, NodeId to) {
  IdVector<NodeId, NodeId> needed_by(graph.node_count(), kNoNode);
  std::vector<NodeId> queue = {from};
  needed_by[from] = from;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (const auto edges : {graph.reads(node), graph.after(node)}) {
      for (const BufferId buffer : edges) {
        const NodeId producer = graph[buffer].producer;
        if (producer == kNoNode || needed_by[producer] != kNoNode) continue;
        needed_by[producer] = node;
        queue.push_back(producer);
      }
    }
  }
  if (needed_by[to] == kNoNode) return {};
  std::vector<NodeId> path = {to};
  while (path.back() != from) path.push_back(needed_by[path.back()]);
  std::ranges::reverse(path);
  return path;
}

void require_earlier(const Graph& graph, NodeId node, std::string_view field, BufferId buffer) {
  const NodeId producer = graph[buffer].producer;
  if (producer == kNoNode || producer < node) return;
  const std::string edge = text("{} names {}", field, quoted(graph.name(buffer)));
  const std::vector<NodeId> cycle = path_of_needs(graph, producer, node);
  if (cycle.empty()) {
    refuse(graph, node,
           text("{}, which the later node {} makes; the list of nodes must be topological", edge,
                quoted(graph.name(producer))));
  }
  constexpr std::size_t kShown = 20;
  std::string path = display(graph.name(node));
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    if (i < kShown || i + 1 == cycle.size()) path += " -> " + display(graph.name(cycle[i]));
    if (i == kShown && i + 1 < cycle.size()) path += " -> ...";
  }
  refuse(graph, node, text("{}, which closes a cycle: {} (each needs the next)", edge, path));
}

void require_sound_output(const Graph& graph, NodeId node, BufferId output) {
  const Buffer& buffer = graph[output];
  const auto fail = [&](std::string_view field, BufferId named, std::string_view problem) {
    refuse(graph, node,
           text("output {}: {} names {}, {}", quoted(graph.name(output)), field, quoted(graph.name(named)), problem));
  };
  const auto reads = [&](BufferId wanted) {
    return graph[wanted].producer == node || std::ranges::any_of(graph.reads(node), [&](BufferId read) {
             return graph.storage(read) == graph.storage(wanted);
           });
  };
  if (const BufferId target = buffer.mutates; target != kNoBuffer) {
    if (target >= output) fail("mutates", target, "which does not exist yet");
    if (buffer.tuple) fail("mutates", target, "but a tuple can't also mutate");
    // Captured graphs name inputs that are only overwritten.
    if (!graph[target].is_input() && !reads(target)) fail("mutates", target, "so reads must name that storage too");
  }
  if (const BufferId tuple = buffer.member_of; tuple != kNoBuffer) {
    if (tuple >= output) fail("member_of", tuple, "which does not exist yet");
    if (!graph[tuple].tuple) fail("member_of", tuple, "which is not a tuple");
    if (!reads(tuple)) fail("member_of", tuple, "so reads must name that tuple too");
  }
}

void require_sound_effect(const Graph& graph, NodeId node) {
  if (graph[node].effect == Effect::kNone) return;
  if (is_communication(graph[node].kind)) refuse(graph, node, "effect is for nodes of the kinds compute and gemm");
  if (graph.outputs(node).empty()) refuse(graph, node, "effect needs an output, which later nodes can come after");
}

void require_sound_details(const Graph& graph, NodeId node) {
  if (graph[node].collective != CollectiveOp::kUnstated && graph[node].kind != Kind::kCollective)
    refuse(graph, node, "collective is for nodes of the kind collective");
  for (const ReadDetail& read : graph.read_details(node)) {
    if (read.weak && graph[read.buffer].is_input())
      refuse(graph, node, text("weak_reads names {}, an input, which orders nothing", quoted(graph.name(read.buffer))));
  }
}

void require_bounded_sizes(const Graph& graph) {
  Bytes total = 0;
  for (const BufferId id : graph.buffers()) {
    const Buffer& buffer = graph[id];
    const bool negative = std::min({buffer.size, buffer.size_alloc.value_or(0), buffer.size_free.value_or(0)}) < 0;
    if (!negative && buffer.extent() <= kMaxTotalBytes - total) {
      total += buffer.extent();
      continue;
    }
    const std::string problem =
        text("{}: size {}", quoted(graph.name(id)),
             negative ? "is negative" : "overflows: the sizes of a graph may add up to the limit of 2^62 bytes");
    if (buffer.is_input()) throw InputError("input " + problem);
    refuse(graph, buffer.producer, "output " + problem);
  }
}

}  // namespace

Bytes Buffer::extent() const {
  const auto unsigned_size = [](Bytes bytes) { return static_cast<std::uint64_t>(bytes); };
  const std::uint64_t stated = unsigned_size(size_alloc.value_or(0));
  // A member's tuple allocates its size, on top of what the member states.
  const std::uint64_t allocated =
      member_of != kNoBuffer ? unsigned_size(size) + stated : std::max(unsigned_size(size), stated);
  const std::uint64_t most = std::max(allocated, unsigned_size(size_free.value_or(0)));
  return static_cast<Bytes>(std::min(most, unsigned_size(kMaxTotalBytes + 1)));
}

Graph::Graph(GraphParts parts) : parts_(std::move(parts)), first_output_(parts_.nodes.size() + 1) {
  storage_.reserve(buffer_count());
  for (const BufferId id : buffers()) {
    const Buffer& buffer = parts_.buffers[id];
    ++first_output_[buffer.is_input() ? 0 : index_of(buffer.producer) + 1];
    storage_.push_back(buffer.mutates < id ? storage_[buffer.mutates] : id);
  }
  for (std::size_t i = 1; i < first_output_.size(); ++i) first_output_[i] += first_output_[i - 1];
  for (std::vector<ReadDetail>& row : parts_.read_details) {
    std::ranges::stable_sort(row, {}, &ReadDetail::buffer);
    row.erase(std::ranges::unique(row, {}, &ReadDetail::buffer).begin(), row.end());
  }

  for (const NodeId node : nodes()) {
    for (const BufferId buffer : reads(node)) require_earlier(*this, node, "reads", buffer);
    for (const BufferId buffer : after(node)) require_earlier(*this, node, "after", buffer);
    for (const BufferId output : outputs(node)) require_sound_output(*this, node, output);
    require_sound_effect(*this, node);
    require_sound_details(*this, node);
  }
  require_bounded_sizes(*this);
  if (auto after = with_implied_edges(*this)) parts_.after = std::move(*after);
}

std::span<const ReadDetail> Graph::read_details(NodeId node) const {
  if (index_of(node) >= parts_.read_details.size()) return {};
  return parts_.read_details[node];
}

const ReadDetail* Graph::detail(NodeId node, BufferId read) const {
  const std::span<const ReadDetail> details = read_details(node);
  const auto found = std::ranges::lower_bound(details, read, {}, &ReadDetail::buffer);
  return found != details.end() && found->buffer == read ? &*found : nullptr;
}

bool Graph::is_weak(NodeId node, BufferId read) const {
  const ReadDetail* found = detail(node, read);
  return found != nullptr && found->weak;
}

std::size_t Graph::rank_count() const {
  std::size_t others = 0;
  for (const std::vector<Bytes>& row : other_ranks().sizes) others = std::max(others, row.size());
  for (const std::vector<double>& row : other_ranks().runtimes_ns) others = std::max(others, row.size());
  return 1 + others;
}

bool Graph::has_effects() const {
  return std::ranges::any_of(parts_.nodes, [](const Node& node) { return node.effect != Effect::kNone; });
}

std::string Graph::name(NodeId node) const {
  return labels().nodes.empty() ? "op" + std::to_string(index_of(node)) : labels().nodes[node];
}

std::string Graph::name(BufferId buffer) const {
  if (!labels().buffers.empty()) return labels().buffers[buffer];
  const std::size_t index = index_of(buffer);
  return index < inputs().size() ? "in" + std::to_string(index) : "buf" + std::to_string(index - inputs().size());
}

std::string Graph::origin(NodeId node) const {
  if (labels().origins.empty() || labels().origins[node].is_null()) return "";
  const Json& origin = labels().origins[node];
  std::vector<std::string> parts;
  if (const auto* whole = origin.as<std::string>()) parts.push_back(*whole);
  for (const std::string_view key : {"module", "op", "source"}) {
    const Json* field = origin.find(key);
    const std::string* words = field != nullptr ? field->as<std::string>() : nullptr;
    if (words != nullptr)
      parts.push_back(key == "source" ? text("({})", words->substr(words->rfind('/') + 1)) : *words);
  }
  const std::string line = join(parts, " ");
  const bool plain = !line.empty() && std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; });
  return plain ? line : origin.line();
}

bool may_be_a_generated_kernel(const Graph& graph, NodeId node) {
  for (const BufferId output : graph.outputs(node)) {
    if (graph[output].tuple || graph[output].member_of != kNoBuffer) return false;
  }
  return graph[node].kind == Kind::kCompute && graph[node].effect == Effect::kNone;
}

}  // namespace peakfuzz::schedule
