#include "src/suites/metadata/graph/edits_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "src/base/field.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/tensor/literal_json.h"

namespace peakfuzz::metadata {
namespace {

constexpr int kFormatVersion = 1;
constexpr auto kFileFields = std::to_array<FieldName>({{"format"},
                                                       {"version"},
                                                       {"reuses_addresses"},
                                                       {"inputs"},
                                                       {"nodes"},
                                                       {"outputs", "returns results"},
                                                       {"rounds", "edits"}});
constexpr auto kEditFields = std::to_array<FieldName>(
    {{"edit"}, {"node"}, {"number"}, {"operand"}, {"with", "nodes"}, {"to"}, {"op"}, {"parameter"}, {"value"}});

class Reader {
 public:
  EditSequence read(const Field& file, std::vector<State>& states) && {
    file.require_format(kEditsFormat, kFormatVersion);
    refuse_near_misses(file, kFileFields);
    sequence_.names = {"output"};
    sequence_.reuses_addresses = file.flag("reuses_addresses", false);
    for (const Field& input : file["inputs"].items()) sequence_.nodes.push_back(read_input(input));
    for (const Field& node : file["nodes"].items()) sequence_.nodes.push_back(read_node(node));
    for (const Field& output : file.items("outputs")) sequence_.outputs.push_back(named(output));
    std::vector<Field> edits;
    for (const Field& round : file.items("rounds")) {
      const std::size_t first = edits.size();
      for (const Field& edit : round.items()) {
        sequence_.edits.push_back(read_edit(edit));
        sequence_.edits.back().starts_round = edits.size() == first;
        edits.push_back(edit);
      }
      if (edits.size() == first) round.fail("has no edit");
    }
    if (const std::optional<Flaw> flaw = compute_states(sequence_, states)) {
      const std::string node = flaw->node ? text("{}: ", display(sequence_.names[*flaw->node])) : "";
      if (!flaw->edit)
        (flaw->node == kOutputNode ? file : fields_[index_of(*flaw->node) - 1])
            .fail(text("is not valid: {}{}", node, flaw->why));
      edits[*flaw->edit].fail(
          text("{}: {}{}", flaw->node ? "ends a round whose graph is not valid" : "can't be made", node, flaw->why));
    }
    if (sequence_.names == sequence_.usual_names()) sequence_.names.clear();
    return std::move(sequence_);
  }

 private:
  NodeId named(const Field& name) const {
    const auto found = ids_.find(name.string());
    if (found == ids_.end()) name.fail(text("is {}, which nothing before it makes", quoted(name.string())));
    return found->second;
  }

  Node define(const Field& field, Call call) {
    if (fields_.size() == kMaxNodes) field.fail("is past the limit of 10,000 nodes");
    const std::string& name = field["name"].string();
    if (name.empty()) field["name"].fail("is empty");
    const NodeId id = sequence_.names.add(name);
    if (!ids_.emplace(name, id).second) field["name"].fail(text("is {}, which an earlier node has", quoted(name)));
    fields_.push_back(field);
    ops_.push_back(call.op);
    return {id, std::move(call)};
  }

  static Call read_call(const Field& field, const Operation& op) {
    // Unknown fields are ignored, but `dim` in place of `dims` would silently give another graph.
    for (const std::string& key : field.keys()) {
      const auto has_it = [&](const Operation& any) {
        return std::ranges::contains(any.parameters, key, &Parameter::name);
      };
      if (key != "name" && !has_it(op) && std::ranges::any_of(operations(), has_it))
        field.fail(text("has {}, which is no parameter of {}", quoted(key), op.name));
    }
    std::vector<FieldName> real = {{"name"}, {"op"}, {"reads"}};
    for (const Parameter& parameter : op.parameters) real.push_back({parameter.name});
    refuse_near_misses(field, real);
    Call call = {&op};
    for (const Parameter& parameter : op.parameters)
      call.literals.push_back(read_literal(field.find(parameter.name), parameter));
    return call;
  }

  Node read_input(const Field& field) {
    Call call = read_call(field, *find_operation("input"));
    if (!field.find("shape")) field.fail("has no \"shape\"");
    if (!field.find("strides")) call.literals[1] = contiguous_strides(std::get<Dims>(call.literals[0]));
    return define(field, std::move(call));
  }

  static const Operation& read_operation(const Field& name) {
    const Operation* op = find_operation(name.string());
    if (op == nullptr || op->target.empty())
      name.fail(text("is {}, which is no operation; docs/formats.md lists them", quoted(name.string())));
    return *op;
  }

  Node read_node(const Field& field) {
    Call call = read_call(field, read_operation(field["op"]));
    for (const Field& read : field["reads"].items()) call.reads.push_back(named(read));
    return define(field, std::move(call));
  }

  Edit read_edit(const Field& field) {
    refuse_near_misses(field, kEditFields);
    Edit edit = {field["edit"].choice<EditKind>(kEditNames)};
    if (edit.kind == EditKind::kUndo) {
      edit.index = field["number"].natural();
      return edit;
    }
    edit.node = named(field["node"]);
    if (const auto operand = field.find("operand")) edit.index = operand->natural();
    for (const Field& node : field.items("with")) edit.added.push_back(read_node(node));
    if (edit.kind == EditKind::kRewire) edit.source = named(field["to"]);
    if (edit.kind == EditKind::kRetarget) edit.op = &read_operation(field["op"]);
    if (edit.kind == EditKind::kLiteral) {
      const std::vector<Parameter>& parameters = ops_[index_of(edit.node) - 1]->parameters;
      const Field name = field["parameter"];
      const auto found = std::ranges::find(parameters, name.string(), &Parameter::name);
      if (found == parameters.end()) name.fail(text("is {}, which the node does not have", quoted(name.string())));
      edit.index = found - parameters.begin();
      edit.value = read_literal(found->role == Role::kOptionalDtype ? field.find("value") : field["value"], *found);
    }
    return edit;
  }

  EditSequence sequence_;
  std::map<std::string, NodeId> ids_;
  // The index into both is a node's id, less 1.
  std::vector<Field> fields_;
  std::vector<const Operation*> ops_;
};

class Writer {
 public:
  explicit Writer(const EditSequence& sequence)
      : sequence_(sequence),
        names_(sequence.names.empty() ? sequence.usual_names() : sequence.names),
        ops_(names_.size()) {
    sequence.each_node([&](const Node& node) { ops_[node.id] = node.call.op; });
  }

  std::string write() const {
    Json inputs = Json::array();
    Json nodes = Json::array();
    for (const Node& node : sequence_.nodes) (node.call.is_input() ? inputs : nodes).push(node_json(node));
    Json::Array rounds;
    for (const Edit& edit : sequence_.edits) {
      if (edit.starts_round || rounds.empty()) rounds.emplace_back();
      rounds.back().push(edit_json(edit));
    }
    Json file = Json::object({{"format", kEditsFormat}, {"version", kFormatVersion}});
    if (sequence_.reuses_addresses) file.set("reuses_addresses", true);
    file.set("inputs", std::move(inputs)).set("nodes", std::move(nodes)).set("outputs", names(sequence_.outputs));
    return file.set("rounds", std::move(rounds)).pretty();
  }

 private:
  Json names(const std::vector<NodeId>& nodes) const {
    Json list = Json::array();
    for (const NodeId node : nodes) list.push(names_[node]);
    return list;
  }

  Json node_json(const Node& node) const {
    const Call& call = node.call;
    Json json = Json::object({{"name", names_[node.id]}});
    if (!call.is_input()) json.set("op", call.op->name).set("reads", names(call.reads));
    for (std::size_t i = 0; i < call.literals.size(); ++i) {
      const Parameter& parameter = call.op->parameters[i];
      const bool goes_without_saying =
          call.is_input() && i == 1
              ? call.literals[1] == Literal(contiguous_strides(std::get<Dims>(call.literals[0])))
              : (parameter.keyword || (call.is_input() && i > 1)) && call.literals[i] == parameter.plain;
      if (!goes_without_saying) json.set(parameter.name, literal_json(call.literals[i]));
    }
    return json;
  }

  Json edit_json(const Edit& edit) const {
    Json json = Json::object({{"edit", kEditNames[index_of(edit.kind)]}});
    if (edit.kind == EditKind::kUndo) return json.set("number", edit.index);
    json.set("node", names_[edit.node]);
    if (edit.kind == EditKind::kInsert || edit.kind == EditKind::kRewire) json.set("operand", edit.index);
    if (edit.kind == EditKind::kRewire) json.set("to", names_[edit.source]);
    if (edit.kind == EditKind::kRetarget) json.set("op", edit.op->name);
    if (edit.kind == EditKind::kLiteral)
      json.set("parameter", ops_[edit.node]->parameters[edit.index].name).set("value", literal_json(edit.value));
    Json added;
    for (const Node& node : edit.added) added.push(node_json(node));
    if (!added.is_null()) json.set("with", std::move(added));
    return json;
  }

  const EditSequence& sequence_;
  IdVector<NodeId, std::string> names_;
  IdVector<NodeId, const Operation*> ops_;
};

}  // namespace

EditSequence parse_edits(std::string_view json_text, std::string_view source, std::vector<State>& states) {
  const Json json = parse_json(json_text, source);
  return Reader().read(Field(json, source), states);
}

std::string edits_text(const EditSequence& sequence) { return Writer(sequence).write(); }

}  // namespace peakfuzz::metadata
