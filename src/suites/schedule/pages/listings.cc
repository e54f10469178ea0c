#include "src/suites/schedule/pages/listings.h"

#include <array>
#include <vector>

#include "src/base/text.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/pages/graph_data.h"

namespace peakfuzz::schedule {
namespace {

template <class Range>
std::string names(const Graph& graph, const Range& ids) {
  std::vector<std::string> list;
  list.reserve(ids.size());
  for (const auto id : ids) list.push_back(display(graph.name(id)));
  return join(list, ", ");
}

Json origin_of(const Graph& graph, NodeId node) {
  return graph.labels().origins.empty() ? Json() : graph.labels().origins[node];
}

std::string traits(const Graph& graph, const Buffer& buffer) {
  std::vector<std::string> list;
  if (buffer.is_input()) list.emplace_back(buffer.freeable ? "freeable input" : "input");
  if (buffer.tuple) list.emplace_back("tuple");
  if (buffer.member_of != kNoBuffer) list.push_back("member of " + display(graph.name(buffer.member_of)));
  if (buffer.mutates != kNoBuffer) list.push_back("mutates " + display(graph.name(buffer.mutates)));
  if (buffer.size_alloc) list.push_back(text("allocates {}", *buffer.size_alloc));
  if (buffer.size_free) list.push_back(text("frees {}", *buffer.size_free));
  if (buffer.returned) list.emplace_back("returned");
  return join(list, ", ");
}

// One line of a quoted DOT label, in which Graphviz would expand backslashes and HTML entities. A long one is cut.
std::string dot_line(std::string_view raw) {
  constexpr std::size_t kMostBytes = 60;
  std::string out;
  for (std::size_t at = 0; at < raw.size(); ++at) {
    const auto c = static_cast<unsigned char>(raw[at]);
    if (at >= kMostBytes && (c & 0xC0) != 0x80) return out + "...";
    if (const std::string_view next = raw.substr(at, 3); next == "\uFFFE" || next == "\uFFFF") {
      out += "\uFFFD";  // XML forbids those two, and Graphviz would pass them on.
      at += 2;
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : c < ' ' ? text("\\\\x{:02x}", c) : std::string(1, raw[at]);
  }
  return out;
}

std::string dot_label(const Graph& graph, NodeId node) {
  std::string label = dot_line(graph.name(node));
  if (graph[node].kind != Kind::kCompute) label += text(" ({})", kKindNames[index_of(graph[node].kind)]);
  const Json origin = origin_of(graph, node);
  const Json* module = origin.find("module");
  if (const auto* line = (module != nullptr ? module : &origin)->as<std::string>()) label += "\\n" + dot_line(*line);
  Bytes bytes = 0;
  for (const BufferId id : graph.outputs(node)) bytes += graph[id].size;
  return bytes == 0 ? label : text("{}\\n{} B", label, bytes);
}

}  // namespace

std::string nodes_listing(const Graph& graph) {
  oracle::Memory memory(graph);
  const Timeline& timeline = memory.timeline(starting_order(graph));
  const Bytes peak = oracle::highest(timeline);
  std::string out;
  for (const NodeId node : graph.nodes()) {
    const Step step = timeline[index_of(node)];
    const Json origin = origin_of(graph, node);
    out +=
        text("step {}: {} ({})\n", index_of(node), display(graph.name(node)), kKindNames[index_of(graph[node].kind)]);
    const auto line = [&](std::string_view key, const std::string& value) {
      if (!value.empty()) out += text("  {:<8} {}\n", key, value);
    };
    line("origin", origin.is_null() ? "" : origin.line());
    line("time", graph[node].runtime_ns == 0 ? "" : text("{} ns", graph[node].runtime_ns));
    line("reads", names(graph, graph.reads(node)));
    line("after", names(graph, graph.after(node)));
    line("outputs", names(graph, graph.outputs(node)));
    line("live", text("{} B after allocating{}, {} B after freeing", step.after_alloc,
                      step.after_alloc == peak ? " (the peak)" : "", step.after_free));
  }
  return out;
}

std::string buffers_listing(const Graph& graph) {
  const IdVector<BufferId, Holding> held = holdings(graph);
  const IdVector<BufferId, NodeId> last_users = oracle::Memory(graph).last_users(starting_order(graph));
  IdVector<BufferId, std::vector<NodeId>> readers(graph.buffer_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) readers[read].push_back(node);
  }
  std::string out;
  for (const BufferId id : graph.buffers()) {
    const std::string kind = traits(graph, graph[id]);
    out += text("{}: {} B{}\n", display(graph.name(id)), graph[id].size, kind.empty() ? "" : ", " + kind);
    if (!graph[id].is_input()) out += text("  made by  {}\n", display(graph.name(graph[id].producer)));
    if (!readers[id].empty()) out += text("  read by  {}\n", names(graph, readers[id]));
    if (held[id].bytes == 0) continue;
    out += text("  live     from {} to {}\n",
                graph[id].is_input() ? "the start" : text("step {}", index_of(held[id].since)),
                last_users[id] == kNoNode ? "the end" : text("step {}", index_of(last_users[id])));
  }
  return out;
}

std::string dot_listing(const Graph& graph, std::string_view earlier, std::string_view later) {
  constexpr std::array<std::string_view, 5> kFills = {"#eef1f5", "#dbe9fb", "#e8dcfa", "#e8dcfa", "#fdeccb"};
  constexpr std::size_t kMostNodesInDetail = 150;
  const bool detailed = graph.node_count() <= kMostNodesInDetail;
  std::string out =
      "digraph schedule {\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n";
  out += "  edge [color=\"#667085\", fontname=Helvetica, fontsize=9];\n";
  // A careful layout of a large graph takes minutes.
  if (!detailed) out += "  graph [nslimit=0.2, nslimit1=0.2, mclimit=0.1, splines=line];\n";
  for (const BufferId id : detailed ? graph.inputs() : IdRange<BufferId>(0, 0)) {
    out += text("  i{} [label=\"{}\\n{} B\", shape=ellipse, style=\"\"];\n", index_of(id), dot_line(graph.name(id)),
                graph[id].size);
  }
  for (const NodeId node : graph.nodes()) {
    out += text("  n{} [label=\"{}\", fillcolor=\"{}\"];\n", index_of(node), dot_label(graph, node),
                kFills[index_of(graph[node].kind)]);
    for (const bool is_read : {true, false}) {
      for (const BufferId id : is_read ? graph.reads(node) : graph.after(node)) {
        const NodeId from = graph[id].producer;
        if (from == kNoNode && !detailed) continue;
        std::vector<std::string> looks = {is_read ? "style=solid" : "style=dashed"};
        if (from != kNoNode && detailed) looks.push_back(text("label=\" {}\"", dot_line(graph.name(id))));
        if (from != kNoNode && graph.name(from) == earlier && graph.name(node) == later)
          looks.emplace_back("color=\"#d92d20\", penwidth=3");
        out += text("  {}{} -> n{} [{}];\n", from == kNoNode ? 'i' : 'n',
                    from == kNoNode ? index_of(id) : index_of(from), index_of(node), join(looks, ", "));
      }
    }
  }
  return out + "}\n";
}

}  // namespace peakfuzz::schedule
