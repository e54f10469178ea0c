#include "src/suites/compile/function/function_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/suites/compile/function/settings.h"
#include "src/tensor/literal_json.h"

namespace peakfuzz::compile {
namespace {

constexpr int kFormatVersion = 1;
constexpr auto kFileFields = std::to_array<FieldName>({{"format"},
                                                       {"version"},
                                                       {"inputs", "args placeholders"},
                                                       {"nodes", "ops operations"},
                                                       {"outputs", "returns results"},
                                                       {"settings", "config options"},
                                                       {"may_round"}});
constexpr auto kConstants =
    std::to_array<std::string_view>({"inf", "-inf", "nan", "contiguous_format", "preserve_format", "channels_last"});
constexpr auto kInputFields = std::to_array<FieldName>({{"name"},
                                                        {"shape", "size sizes"},
                                                        {"dtype", "type"},
                                                        {"strides"},
                                                        {"offset", "storage_offset"},
                                                        {"shares", "aliases storage"},
                                                        {"start"},
                                                        {"step"},
                                                        {"period"},
                                                        {"requires_grad", "grad"}});

// Role::kPadding takes what is not negative, and Role::kIndex any sign.
std::int64_t count_in(const Field& object, std::string_view key, std::int64_t absent, Role role = Role::kPadding) {
  const auto field = object.find(key);
  if (field && role == Role::kPadding) field->natural();
  return std::get<std::int64_t>(read_literal(field, {key, Role::kIndex, absent}));
}

bool is_identifier(std::string_view word) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 && !word.starts_with("__") &&
         std::ranges::all_of(word, is_letter);
}

// A string may name a mode, but no file.
void check_argument(const Field& argument, std::size_t operand_count) {
  if (argument.json().is_array()) {
    for (const Field& item : argument.items()) check_argument(item, operand_count);
  } else if (!argument.json().is_object()) {
    const auto* word = argument.json().as<std::string>();
    if (word != nullptr && !is_identifier(*word)) argument.fail("is a string of more than one word");
  } else if (const auto number = argument.find("float")) {
    number->number();
  } else if (const auto constant = argument.find("constant")) {
    constant->choice<std::size_t>(kConstants);
  } else if (const auto dtype = argument.find("dtype")) {
    dtype->choice<Dtype>(kDtypeNames);
  } else if (std::cmp_greater_equal(argument["read"].natural(), operand_count)) {
    argument["read"].fail("is past the end of \"reads\"");
  }
}

Json read_call(const Field& node, std::size_t operand_count) {
  const std::vector<std::string> parts = split(node["target"].string(), '.');
  if (parts.size() != 3 || !std::ranges::all_of(parts, is_identifier))
    node["target"].fail("must be an overload, such as \"aten.sin.default\"");
  for (const Field& argument : node["arguments"].items()) check_argument(argument, operand_count);
  Json call = Json::object({{"target", node["target"].json()}, {"arguments", node["arguments"].json()}});
  if (const auto keywords = node.find("keywords")) {
    for (const std::string& key : keywords->keys()) {
      if (!is_identifier(key)) keywords->fail(text("has {}, which is no name of an argument", quoted(key)));
      check_argument(keywords->member(key), operand_count);
    }
    call.set("keywords", keywords->json());
  }
  if (const auto writes = node.find("writes")) {
    if (std::cmp_greater(writes->natural(), operand_count)) writes->fail("is more than there are \"reads\"");
    call.set("writes", writes->natural());
  }
  if (const auto part = node.find("part")) call.set("part", part->natural());
  if (const auto strides = node.find("strides"))
    call.set("strides", literal_json(read_literal(strides, {"", Role::kPadding, Dims()})));
  if (!node.flag("result", true)) call.set("result", false);
  return call;
}

[[noreturn]] void refuse_operation(const Field& name) {
  const auto meant = std::ranges::find_if(ops(), [&](const Op& op) { return is_near_miss(name.string(), op.name); });
  name.fail(text("is {}, which is no operation; {}", quoted(name.string()),
                 meant != ops().end() ? text("did you mean {}?", quoted(meant->name))
                                      : R"(docs/compile.md lists them, and "call" takes others)"));
}

// Parameters have short names, for which a near miss is hard to tell. So any unknown field may be meant for one.
void refuse_doubtful_defaults(const Field& node, const Op& op, std::span<const FieldName> real) {
  std::vector<std::string> absent;
  for (const Parameter& parameter : op.parameters) {
    if (!node.find(parameter.name)) absent.push_back(quoted(parameter.name));
  }
  for (const std::string& key : node.keys()) {
    if (!absent.empty() && !std::ranges::contains(real, key, &FieldName::name))
      node.fail(text("has the unknown field {}, and lacks {}", quoted(key), join(absent, ", ")));
  }
}

class Reader {
 public:
  Function read(const Field& file, Meaning& meaning) && {
    file.require_format(kFunctionFormat, kFormatVersion);
    refuse_near_misses(file, kFileFields);
    for (const Field& input : file.items("inputs")) function_.inputs.push_back(read_input(input));
    for (const Field& node : file["nodes"].items()) function_.nodes.push_back(read_node(node));
    if (function_.nodes.empty()) file["nodes"].fail("must not be empty");
    for (const Field& output : file.items("outputs")) function_.outputs.push_back(named(output));
    if (const auto settings = file.find("settings")) function_.settings = read_settings(*settings);
    function_.may_round = file.flag("may_round", false) || function_.has(Kind::kOpaque);
    try {
      meaning = interpret(function_);
    } catch (const Flaw& flaw) {
      (flaw.at ? fields_[*flaw.at] : file).fail(text("has no exact meaning in eager mode: {}", flaw.why));
    }
    const auto has_an_effect = [](const Node& node) {
      return node.written() != 0 || node.op->is_marker() || node.op->kind == Kind::kWait;
    };
    if (function_.outputs.empty() && std::ranges::none_of(function_.nodes, has_an_effect))
      file.fail(R"(has no "outputs" and writes no tensor, so there is nothing to compare)");
    return std::move(function_);
  }

 private:
  Id named(const Field& name) const {
    const auto found = ids_.find(name.string());
    if (found == ids_.end()) name.fail(text("is {}, which nothing before it makes", quoted(name.string())));
    return found->second;
  }

  Id define(const Field& field) {
    if (fields_.size() == kMostNodes) field.fail("is past the limit of 1,000 inputs and nodes");
    const auto name = field.find("name");
    if (name && !ids_.emplace(name->string(), fields_.size()).second)
      name->fail(text("is {}, which an earlier one has", quoted(name->string())));
    fields_.push_back(field);
    return fields_.size() - 1;
  }

  Input read_input(const Field& field) {
    refuse_near_misses(field, kInputFields);
    Input input;
    Tensor& type = input.type;
    type.shape = std::get<Dims>(read_literal(field["shape"], {"", Role::kSteps, Dims()}));
    type.strides =
        std::get<Dims>(read_literal(field.find("strides"), {"", Role::kPadding, contiguous_strides(type.shape)}));
    if (type.strides.size() != type.rank()) field["strides"].fail("must be as long as the shape");
    type.offset = count_in(field, "offset", 0);
    type.dtype = std::get<Dtype>(read_literal(field.find("dtype"), {"", Role::kDtype, type.dtype}));
    input.data = {count_in(field, "start", 1, Role::kIndex), count_in(field, "step", 1), count_in(field, "period", 0)};
    input.requires_grad = field.flag("requires_grad", false);
    if (const auto shares = field.find("shares")) {
      const Input& other = function_.inputs[named(*shares)];
      input.shares = other.shares.value_or(other.id);
    }
    input.id = define(field);
    return input;
  }

  Node read_node(const Field& field) {
    Node node = {.op = find_op(field["op"].string())};
    if (node.op == nullptr) refuse_operation(field["op"]);
    std::vector<FieldName> real = {{"name"}, {"op"}, {"reads", "inputs input args"}};
    for (const Parameter& parameter : node.op->parameters) real.push_back({parameter.name});
    refuse_near_misses(field, real);
    if (node.op->kind != Kind::kOpaque) refuse_doubtful_defaults(field, *node.op, real);
    for (const Field& read : field.items("reads")) node.reads.push_back(named(read));
    if (!node.op->takes(node.reads.size())) field.fail(text("has the wrong number of reads for {}", node.op->name));
    for (const Parameter& parameter : node.op->parameters) {
      const auto value = parameter.role == Role::kScalar ? field[parameter.name] : field.find(parameter.name);
      node.literals.push_back(read_literal(value, parameter));
      const auto* real = std::get_if<double>(&node.literals.back());
      const bool is_whole =
          real != nullptr ? std::trunc(*real) == *real : node.literals.back().index() == parameter.plain.index();
      if (value && !is_whole) value->fail("must be a whole number");
    }
    if (node.op->kind == Kind::kOpaque) node.call = read_call(field, node.reads.size());
    node.id = define(field);
    return node;
  }

  Function function_;
  std::map<std::string, Id> ids_;
  std::vector<Field> fields_;  // By id.
};

Json names(const Function& function, const std::vector<Id>& ids) {
  Json list = Json::array();
  for (const Id id : ids) list.push(function.name(id));
  return list;
}

Json input_json(const Function& function, const Input& input) {
  const Tensor& type = input.type;
  Json json = Json::object({{"name", function.name(input.id)}, {"shape", Json::list(type.shape)}});
  if (type.dtype != Dtype::kFloat32) json.set("dtype", name_of(type.dtype));
  if (type.strides != contiguous_strides(type.shape)) json.set("strides", Json::list(type.strides));
  if (type.offset != 0) json.set("offset", type.offset);
  if (input.shares) return json.set("shares", function.name(*input.shares));
  if (input.data != Ramp())
    json.set("start", input.data.start).set("step", input.data.step).set("period", input.data.period);
  if (input.requires_grad) json.set("requires_grad", true);
  return json;
}

Json node_json(const Function& function, const Node& node) {
  Json json = Json::object({{"name", function.name(node.id)}, {"op", node.op->name}});
  if (!node.reads.empty()) json.set("reads", names(function, node.reads));
  for (std::size_t i = 0; i < node.literals.size(); ++i) {
    const Parameter& parameter = node.op->parameters[i];
    if (node.literals[i] != Literal(kMaxElements) || node.literals[i] != parameter.plain)
      json.set(parameter.name, literal_json(node.literals[i]));
  }
  for (const auto& [key, value] : node.call.members()) json.set(key, value);
  return json;
}

}  // namespace

Function parse_function(std::string_view json_text, std::string_view source, Meaning& meaning) {
  const Json json = parse_json(json_text, source);
  return Reader().read(Field(json, source), meaning);
}

std::string function_text(const Function& function) {
  Json inputs = Json::array();
  Json nodes = Json::array();
  for (const Input& input : function.inputs) inputs.push(input_json(function, input));
  for (const Node& node : function.nodes) nodes.push(node_json(function, node));
  Json file = Json::object({{"format", kFunctionFormat}, {"version", kFormatVersion}});
  file.set("inputs", std::move(inputs))
      .set("nodes", std::move(nodes))
      .set("outputs", names(function, function.outputs));
  if (function.settings != Json::object()) file.set("settings", function.settings);
  if (function.may_round) file.set("may_round", true);
  return file.pretty();
}

}  // namespace peakfuzz::compile
