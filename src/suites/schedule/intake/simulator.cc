#include "src/suites/schedule/intake/simulator.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule::intake {
namespace {

struct ListedNode {
  std::string name;
  std::vector<std::string> buffers;
};

struct ListedBuffer {
  std::string name;
  Bytes allocated = 0;
  Bytes freed = 0;
  bool is_input = false;
  bool is_output = false;
  bool is_made = false;
  std::vector<std::string> deps;
};

ListedBuffer buffer_in(const Field& item) {
  const auto size = [&](std::string_view key) { return item[item.find(key) ? key : "size"].natural(); };
  ListedBuffer buffer = {item["name"].string(), size("size_alloc"), size("size_free"), item.flag("is_input", false),
                         item.flag("is_output", false)};
  buffer.deps = item.strings("deps");
  for (std::string& name : item.strings("unmet_deps")) buffer.deps.push_back(std::move(name));
  return buffer;
}

// Counts the nodes in a pass that keeps nothing, so that refusing a huge file takes no memory.
void refuse_too_many_nodes(std::string_view json_text, const std::string& source) {
  if (json_text.size() < 2 * kMaxNodes) return;
  std::size_t nodes = 0;
  parse_json(json_text, source, [&](std::string_view list, const Json& /*item*/) {
    if (list == "nodes" && ++nodes > kMaxNodes)
      throw InputError(text("{}: more than the limit of 5 million nodes", source));
    return true;
  });
}

class SimulatorFile {
 public:
  SimulatorFile(std::string_view json_text, const std::string& source) : source_(source) {
    refuse_too_many_nodes(json_text, source);
    const Json rest = parse_json(json_text, source, [&](std::string_view list, const Json& item) {
      if (list != "nodes" && list != "buffers") return true;
      const std::string label = text("{}: {}[{}]", source, list, list == "nodes" ? nodes_.size() : buffers_.size());
      const Field field(item, label);
      if (list == "buffers") buffers_.push_back(buffer_in(field));
      if (list == "nodes") nodes_.push_back({field["name"].string(), field.strings("buffer_names")});
      return true;
    });
    const Field file(rest, source);
    file["nodes"].items();
    file["buffers"].items();
    for (ListedBuffer& buffer : buffers_) {
      if (!named_.emplace(buffer.name, &buffer).second)
        fail(text("the buffer {} is listed twice", quoted(buffer.name)));
    }
  }

  // Empty unless all nodes are Inductor's, and of one subgraph.
  std::string subgraph() const {
    const std::string_view first = nodes_.empty() ? "" : subgraph_of(nodes_.front().name);
    const auto shares_it = [&](const ListedNode& node) { return subgraph_of(node.name) == first; };
    return std::string(std::ranges::all_of(nodes_, shares_it) ? first : "");
  }

  Graph graph(const std::string& name) {
    GraphWriter writer;
    for (const ListedNode& node : nodes_) writer.add_node(node_json(node));
    for (const ListedBuffer& buffer : buffers_) {
      if (!buffer.is_input && !buffer.is_made)
        fail(text("the buffer {} is no input, and no node has it in buffer_names", quoted(buffer.name)));
      if (buffer.is_input) writer.add_input(buffer.name, buffer.freed, true);
      if (buffer.is_output) writer.add_output(buffer.name);
    }
    return writer.finish(name, source_);
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { throw InputError(text("{}: {}", source_, problem)); }

  Json node_json(const ListedNode& node) {
    const std::set<std::string_view> own(node.buffers.begin(), node.buffers.end());
    Json reads = Json::array();
    Json outputs = Json::array();
    for (const std::string& name : node.buffers) {
      const auto found = named_.find(name);
      if (found == named_.end())
        fail(text("node {}: buffer_names has {}, which buffers lacks", quoted(node.name), quoted(name)));
      ListedBuffer& buffer = *found->second;
      buffer.is_made = true;
      for (const std::string& dep : buffer.deps) {
        if (!own.contains(dep)) reads.push(dep);
      }
      Json output = Json::object({{"name", name}, {"size", buffer.freed}});
      if (buffer.allocated != buffer.freed) output.set("size_alloc", buffer.allocated).set("size_free", buffer.freed);
      outputs.push(std::move(output));
    }
    return Json::object({{"name", node.name}, {"reads", std::move(reads)}, {"outputs", std::move(outputs)}});
  }

  const std::string& source_;
  std::vector<ListedNode> nodes_;
  std::vector<ListedBuffer> buffers_;
  std::unordered_map<std::string_view, ListedBuffer*> named_;
};

// A tuple allocates the bytes of its members.
IdVector<BufferId, Bytes> allocations(const Graph& graph) {
  IdVector<BufferId, Bytes> bytes(graph.buffer_count());
  for (std::size_t index = graph.buffer_count(); index-- > 0;) {
    const auto id = static_cast<BufferId>(index);
    bytes[id] += graph[id].size;
    if (graph[id].member_of != kNoBuffer) bytes[graph[id].member_of] += std::exchange(bytes[id], 0);
  }
  for (const BufferId id : graph.buffers()) bytes[id] = graph[id].size_alloc.value_or(bytes[id]);
  return bytes;
}

// What the node reads, and the storage that it keeps alive under another name.
std::set<BufferId> held_by(const Plan& plan, NodeId node) {
  const Graph& graph = plan.graph;
  std::set<BufferId> held(plan.uses[node].begin(), plan.uses[node].end());
  for (const BufferId read : graph.reads(node)) {
    if (!graph[read].is_input() || graph[read].freeable) held.insert(read);
    if (!graph[graph.storage(read)].is_input()) held.insert(graph.storage(read));
  }
  std::erase_if(held, [&](BufferId id) { return graph[id].producer == node; });
  return held;
}

std::vector<std::string> losses_of(const Graph& graph) {
  std::set<std::string> lost;
  for (const NodeId node : graph.nodes()) {
    if (graph[node].kind != Kind::kCompute) lost.insert("node kinds");
    if (graph[node].runtime_ns != 0) lost.insert("running times");
    if (graph[node].group != 0) lost.insert("process groups");
    if (!graph.after(node).empty()) lost.insert("after edges");
  }
  for (const BufferId id : graph.buffers()) {
    if (graph[id].mutates != kNoBuffer) lost.insert("mutations");
    if (graph[id].is_input() && !graph[id].freeable) lost.insert("inputs that are not freeable");
  }
  if (!graph.labels().origins.empty()) lost.insert("origins");
  return {lost.begin(), lost.end()};
}

}  // namespace

Imported parse_simulator(std::string_view json_text, const std::string& name, const std::string& source) {
  SimulatorFile file(json_text, source);
  const std::string subgraph = file.subgraph();
  return {file.graph(graph_name(name, subgraph)),
          source,
          {"The simulator JSON has no node kinds and no running times. Every node is compute, so the overlap methods "
           "have nothing to move.",
           "It has no ordering edges and does not mark mutations, so an order that would change a value passes the "
           "checks.",
           "It lists only the freeable inputs, and no origins."},
          {},
          subgraph};
}

std::string simulator_text(const Graph& graph, std::vector<std::string>& losses) {
  losses = losses_of(graph);
  const Plan plan(graph);
  const IdVector<BufferId, Bytes> allocated = allocations(graph);
  std::set<std::string> taken;
  for (const BufferId id : graph.buffers()) taken.insert(graph.name(id));
  IdVector<BufferId, bool> listed(graph.buffer_count());
  const auto entry = [&](const std::string& name, BufferId id, Json deps, Json unmet) {
    const Buffer buffer = id == kNoBuffer ? Buffer{.producer = NodeId()} : graph[id];
    const Bytes freed = buffer.size_free.value_or(buffer.size);
    return Json::object({{"name", name},
                         {"size_alloc", id == kNoBuffer ? 0 : allocated[id]},
                         {"size_free", freed},
                         {"size", freed},
                         {"is_input", buffer.is_input()},
                         {"is_output", buffer.returned},
                         {"deps", std::move(deps)},
                         {"unmet_deps", std::move(unmet)}})
        .line();
  };
  std::vector<std::string> nodes;
  std::vector<std::string> made;
  for (const NodeId node : graph.nodes()) {
    Json deps = Json::array();
    Json unmet = Json::array();
    for (const BufferId id : held_by(plan, node)) {
      listed[id] = true;
      deps.push(graph.name(id));
      if (!graph[id].is_input()) unmet.push(graph.name(id));
    }
    Json names = Json::array();
    for (const BufferId id : graph.outputs(node)) {
      names.push(graph.name(id));
      made.push_back(entry(graph.name(id), id, deps, unmet));
    }
    // The format lists a node's reads on its buffers, so a node without outputs gets an empty buffer.
    if (graph.outputs(node).empty()) {
      std::string name = graph.name(node) + "_done";
      while (!taken.insert(name).second) name += '_';
      names.push(name);
      made.push_back(entry(name, kNoBuffer, deps, unmet));
    }
    nodes.push_back(Json::object({{"name", graph.name(node)}, {"buffer_names", std::move(names)}}).line());
  }
  std::vector<std::string> buffers;
  for (const BufferId id : graph.inputs()) {
    if (listed[id]) buffers.push_back(entry(graph.name(id), id, Json::array(), Json::array()));
  }
  std::ranges::move(made, std::back_inserter(buffers));
  return text("{{\"nodes\": [\n  {}],\n \"buffers\": [\n  {}]}}\n", join(nodes, ",\n  "), join(buffers, ",\n  "));
}

}  // namespace peakfuzz::schedule::intake
