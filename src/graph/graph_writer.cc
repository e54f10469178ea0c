#include "src/base/text.h"
#include "src/graph/graph_file.h"

namespace peakfuzz {
namespace {

Json names_json(const Graph& graph, std::span<const BufferId> buffers) {
  Json names = Json::array();
  for (const BufferId buffer : buffers) names.push(graph.name(buffer));
  return names;
}

Json buffer_json(const Graph& graph, BufferId id) {
  const Buffer& buffer = graph[id];
  Json json;
  json.set("name", graph.name(id));
  if (buffer.mutates != kNoBuffer) {
    json.set("mutates", graph.name(buffer.mutates));
  } else if (buffer.tuple) {
    json.set("tuple", true);
  } else {
    json.set("size", buffer.size);
  }
  if (const auto& sizes = graph.other_ranks().sizes; !sizes.empty() && !sizes[id].empty())
    json.set("other_sizes", Json::list(sizes[id]));
  if (buffer.is_input()) json.set("freeable", buffer.freeable);
  if (buffer.member_of != kNoBuffer) json.set("member_of", graph.name(buffer.member_of));
  if (buffer.size_alloc) json.set("size_alloc", *buffer.size_alloc);
  if (buffer.size_free) json.set("size_free", *buffer.size_free);
  return json;
}

Json node_json(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const Labels& labels = graph.labels();
  Json json;
  json.set("name", graph.name(id)).set("kind", kKindNames[index_of(node.kind)]);
  if (node.effect != Effect::kNone) json.set("effect", kEffectNames[index_of(node.effect)]);
  if (node.runtime_ns != 0) json.set("runtime_ns", node.runtime_ns);
  if (const auto& runtimes = graph.other_ranks().runtimes_ns; !runtimes.empty() && !runtimes[id].empty())
    json.set("other_runtimes_ns", Json::list(runtimes[id]));
  if (node.group != 0) {
    json.set("group", node.group <= labels.groups.size() ? labels.groups[node.group - 1] : text("group{}", node.group));
  }
  json.set("reads", names_json(graph, graph.reads(id)));
  if (!graph.after(id).empty()) json.set("after", names_json(graph, graph.after(id)));
  Json outputs = Json::array();
  for (const BufferId output : graph.outputs(id)) outputs.push(buffer_json(graph, output));
  json.set("outputs", std::move(outputs));
  if (!labels.origins.empty() && !labels.origins[id].is_null()) json.set("origin", labels.origins[id]);
  return json;
}

// Node by node, so that a large graph never exists as one JSON tree.
std::string write(const Graph& graph, const Settings& settings, const std::string& newline) {
  const std::string& name = graph.labels().graph;
  std::string out = text(R"({{"format": {}, "version": {}, "name": {},)", quoted(kGraphFormat), kGraphVersion,
                         quoted(name.empty() ? "case" : name));
  if (graph.repeat() != Repeat::kNone) out += text(R"( "repeat": "{}",)", kRepeatNames[index_of(graph.repeat())]);
  if (settings.count() != 0) out += text("{} \"settings\": {},", newline, settings.json().line());
  const auto write_list = [&](std::string_view key, auto ids, auto to_json) {
    out += text("{} \"{}\": [", newline, key);
    for (const auto id : ids) {
      if (id != ids[0]) out += ',';
      if (!newline.empty()) out += "\n  ";
      out += to_json(graph, id).line();
    }
    out += "],";
  };
  write_list("inputs", graph.inputs(), buffer_json);
  write_list("nodes", graph.nodes(), node_json);
  std::vector<BufferId> returned;
  for (const BufferId buffer : graph.buffers()) {
    if (graph[buffer].returned) returned.push_back(buffer);
  }
  out += text("{} \"outputs\": {}}}{}", newline, names_json(graph, returned).line(), newline);
  return out;
}

}  // namespace

std::string graph_text(const Graph& graph, const Settings& settings) { return write(graph, settings, "\n"); }

std::string graph_line(const Graph& graph) { return write(graph, {}, ""); }

Json order_json(const Graph& graph, std::span<const NodeId> order) {
  Json names = Json::array();
  for (const NodeId node : order) names.push(index_of(node) < graph.node_count() ? graph.name(node) : "?");
  return names;
}

Json timeline_json(std::span<const Step> timeline) {
  Json steps = Json::array();
  for (const Step& step : timeline) steps.push(Json::array({step.after_alloc, step.after_free}));
  return steps;
}

}  // namespace peakfuzz
