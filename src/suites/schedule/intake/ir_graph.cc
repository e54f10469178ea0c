// Turns a parsed dump into a graph.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/intake/ir_dump.h"

namespace peakfuzz::schedule::intake {
namespace {

class Builder {
 public:
  explicit Builder(const IrDump& dump) : dump_(dump) {
    for (const auto& [name, input] : dump.inputs) {
      add_input(name, input);
      if (input.freeable && !input.size) unsized_.push_back(name);
    }
    for (const IrDump::Node& node : dump.nodes) {
      for (const IrDump::Output& output : node.outputs) made_.insert(output.name);
    }
    for (const IrDump::Node& node : dump.nodes) add_node(node);
  }

  Imported finish(const std::string& name) const {
    std::vector<std::string> notes = dump_.notes;
    notes.emplace_back(
        "A dump of the IR has no running times, process groups, settings or source lines, and does not say which "
        "inputs are returned.");
    if (!unsized_.empty()) {
      notes.push_back(
          text("The sizes of the freeable inputs {} are not in the dump, and count as 0, so the peak is too "
               "low. fx_graph_readable.py beside it would give them.",
               some_of(unsized_)));
    }
    if (!overtaking_.empty()) {
      notes.push_back(text("In this order {} had already been moved above an ordering edge, which is left out.",
                           some_of(overtaking_)));
    }
    return {.graph = writer_.finish(graph_name(name, dump_.subgraph), dump_.source),
            .source = dump_.source,
            .notes = std::move(notes),
            .subgraph = dump_.subgraph};
  }

 private:
  void add_input(const std::string& name, const IrDump::Input& input) {
    writer_.add_input(name, input.size.value_or(0), input.freeable);
    storage_.emplace(name, name);
  }

  void add_node(const IrDump::Node& node) {
    Json reads = Json::array();
    Json after = Json::array();
    std::set<std::string> held;
    std::set<std::string_view> read;
    for (const IrDump::Dependency& dependency : node.dependencies) {
      if (!is_edge(node, dependency) || dependency.fake) continue;
      reads.push(dependency.name);
      read.insert(dependency.name);
      held.insert(storage_.at(dependency.name));
    }
    for (const IrDump::Dependency& dependency : node.dependencies) {
      if (dependency.fake && !read.contains(dependency.name) && is_edge(node, dependency)) after.push(dependency.name);
    }
    Json outputs = Json::array();
    for (const IrDump::Output& output : node.outputs) outputs.push(output_json(output, held));
    Json json = Json::object({{"name", node.name}, {"kind", kKindNames[index_of(node.kind)]}});
    json.set("reads", std::move(reads)).set("after", std::move(after)).set("outputs", std::move(outputs));
    std::string_view kernel = node.kernel;
    consume(kernel, "torch.ops.");
    if (!kernel.empty()) json.set("origin", Json::object({{"op", kernel}}));
    writer_.add_node(json);
  }

  bool is_edge(const IrDump::Node& node, const IrDump::Dependency& dependency) {
    const std::string& name = dependency.name;
    if (dependency.met) return dump_.inputs.contains(name);
    if (storage_.contains(name)) return true;
    if (std::ranges::contains(node.outputs, name, &IrDump::Output::name)) return false;
    if (!dependency.weak) {
      Passage{.source = dump_.source}.fail(dependency.line,
                                           text("{} reads {}, which no earlier node makes", node.name, display(name)));
    }
    if (made_.contains(name) && (overtaking_.empty() || overtaking_.back() != node.name))
      overtaking_.push_back(node.name);
    return false;
  }

  // `held` has the storage that the node reads or has made.
  Json output_json(const IrDump::Output& output, std::set<std::string>& held) {
    Json json = Json::object({{"name", output.name}});
    std::string storage = output.name;
    if (!output.mutates.empty()) {
      if (!made_.contains(output.mutates) && !storage_.contains(output.mutates)) add_input(output.mutates, {});
      const auto target = storage_.find(output.mutates);
      if (target != storage_.end() && (held.contains(target->second) || !made_.contains(target->second))) {
        storage = target->second;
        json.set("mutates", storage);
      }
    } else {
      const auto tuple = std::ranges::find_if(held, [&](const std::string& name) { return tuples_.contains(name); });
      if (output.member && tuple != held.end()) json.set("member_of", *tuple);
      output.tuple ? json.set("tuple", true) : json.set("size", output.size);
      if (output.tuple) tuples_.insert(output.name);
    }
    // The dump marks the latest name of what is returned, and of each input that is written.
    if (output.returned && made_.contains(storage)) writer_.add_output(storage);
    storage_.emplace(output.name, storage);
    held.insert(storage);
    return json;
  }

  const IrDump& dump_;
  GraphWriter writer_;
  std::unordered_map<std::string, std::string> storage_;  // Of each name so far.
  std::set<std::string_view> made_;
  std::set<std::string_view> tuples_;
  std::vector<std::string> unsized_;
  std::vector<std::string> overtaking_;
};

}  // namespace

Imported graph_of(const IrDump& dump, const std::string& name) { return Builder(dump).finish(name); }

}  // namespace peakfuzz::schedule::intake
