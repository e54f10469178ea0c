#include "src/suites/compile/function/source.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "src/base/field.h"
#include "src/base/text.h"

namespace peakfuzz::compile {
namespace {

constexpr std::int64_t kLargeBytes = 1 << 17;

std::string names(const Function& function, std::span<const Id> ids) {
  std::vector<std::string> words;
  for (const Id id : ids) words.push_back(function.name(id));
  return join(words, ", ");
}

std::string tuple(const std::string& items) {
  return items.contains(',') ? items : items.empty() ? "()" : text("({},)", items);
}

std::string spelled(const Literal& literal) {
  return (std::holds_alternative<Dtype>(literal) ? "torch." : "") + literal_text(literal);
}

// The subscript of a slice or a select, whose first literal is the dimension.
std::string subscript(const Node& node) {
  const auto number = [&](std::size_t i) { return std::get<std::int64_t>(node.literals[i]); };
  const auto unless = [&](std::size_t i, std::int64_t plain) {
    return number(i) == plain ? "" : text("{}", number(i));
  };
  std::string out = node.is("select") ? text("{}", number(1)) : text("{}:{}", unless(1, 0), unless(2, kMaxElements));
  if (node.is("slice") && number(3) != 1) out += text(":{}", number(3));
  for (std::int64_t dim = 0; dim < number(0); ++dim) out.insert(0, ":, ");
  for (std::int64_t dim = -1; dim > number(0); --dim) out += ", :";
  return number(0) < 0 ? "..., " + out : out;
}

std::string argument(const Function& function, const Node& node, const Json& value) {
  if (value.is_array()) {
    std::vector<std::string> items;
    for (const Json& item : value.items()) items.push_back(argument(function, node, item));
    return text("[{}]", join(items, ", "));
  }
  if (const bool* flag = value.as<bool>()) return literal_text(*flag);
  if (!value.is_object()) return value.is_null() ? "None" : value.line();
  const Field object(value, "");
  if (const auto number = object.find("float")) return literal_text(number->number());
  if (const auto constant = object.find("constant"))
    return constant->string() == "-inf" ? "-torch.inf" : "torch." + constant->string();
  if (const auto dtype = object.find("dtype")) return "torch." + dtype->string();
  return function.name(node.reads[object["read"].natural()]);
}

std::string opaque_call(const Function& function, const Node& node) {
  const Field call(node.call, "");
  std::vector<std::string> arguments;
  for (const Field& item : call.items("arguments")) arguments.push_back(argument(function, node, item.json()));
  if (const auto keywords = call.find("keywords")) {
    for (const auto& [key, value] : keywords->json().members())
      arguments.push_back(text("{}={}", key, argument(function, node, value)));
  }
  return text("torch.ops.{}({})", call["target"].string(), join(arguments, ", "));
}

// Nodes in a row that take ever later parts of the same call share it.
bool continues_a_call(const Function& function, const Node& node) {
  if (node.id == function.inputs.size()) return false;
  const Node& earlier = function.node(node.id - 1);
  const auto part = [](const Node& of) { return Field(of.call, "")["part"].natural(); };
  return earlier.call.find("part") != nullptr && part(earlier) < part(node) &&
         opaque_call(function, earlier) == opaque_call(function, node);
}

// The keys that only the spellings of collectives have.
std::string collective_filling(const Function& function, const Meaning& meaning, const Node& node,
                               std::string_view key) {
  if (key == "reduction") return node.reduces_to_max() ? "max" : "sum";
  if (key == "halves") return text("[{0}, {0}]", meaning.types.at(node.reads[0]).shape[0] / 2);
  if (key == "awaited") {
    const bool is_list = function.node(node.reads[0]).op->lists != 0;
    return function.name(node.reads[0]) + (is_list ? text("[{}]", spelled(node.literals[0])) : "");
  }
  std::vector<std::string> operands;
  for (const Id read : node.reads) {
    const bool is_plain_input = read < function.inputs.size() && function.is_plain(function.inputs[read]);
    operands.push_back(function.name(read) + (is_plain_input ? "" : ".contiguous()"));
  }
  return join(operands, ", ");
}

std::string expression(const Function& function, const Meaning& meaning, const Node& node) {
  if (node.op->kind == Kind::kOpaque) return opaque_call(function, node);
  const auto filling = [&](std::string_view key) {
    if (key.size() == 1) return function.name(node.reads[key[0] - '0']);
    const std::size_t length = node.op->list_length(node.reads.size());
    if (key.starts_with("list"))
      return names(function, std::span(node.reads).subspan((key.back() - '0') * length, length));
    const auto parameter = std::ranges::find(node.op->parameters, key, &Parameter::name);
    if (parameter == node.op->parameters.end())
      return node.op->is_view() ? subscript(node) : collective_filling(function, meaning, node, key);
    return spelled(node.literals[parameter - node.op->parameters.begin()]);
  };
  std::string out;
  for (const std::string& piece : split(node.op->spelling, '}')) {
    const std::size_t brace = piece.find('{');
    out += piece.substr(0, brace) + (brace == std::string::npos ? "" : filling(piece.substr(brace + 1)));
  }
  return out;
}

// The lines that a marker of the block that `opening` began stands for.
std::vector<std::string> marker_lines(const Function& function, const Node& node, const Node& opening) {
  const std::string name = function.name(opening.id);
  const std::string start = function.name(opening.reads[0]);
  const std::string read = node.reads.empty() ? "" : function.name(node.reads[0]);
  const std::string result = function.name(node.id);
  if (node.is("cond")) return {text("def then_{}():", name)};
  if (node.is("else")) return {"    return " + read, text("def else_{}():", name)};
  if (node.is("end_cond"))
    return {"    return " + read, text("{0} = torch.cond({1}, then_{2}, else_{2}, ())", result, start, name)};
  if (node.is("while")) return {text("def test_{0}(trip, {0}):", name)};
  if (node.is("do"))
    return {"    return trip < " + spelled(opening.literals[0]), text("def body_{0}(trip, {0}):", name)};
  return {"    return trip + 1, " + read,
          text("{0} = torch.while_loop(test_{1}, body_{1}, (torch.tensor(0), {2}))[1]", result, name, start)};
}

std::string data_of(const Function& function, const Input& input) {
  const auto& [start, step, period] = input.data;
  const std::int64_t elements = function.storage_elements(input);
  const bool differs_by_rank = function.groups() != 0 && input.differs_by_rank();
  if (step == 1 && period == 0 && input.type.dtype != Dtype::kBool && !differs_by_rank)
    return text("torch.arange({}, {})", start, start + elements);
  std::string out = text("torch.arange({})", elements);
  if (step != 1) out += text(" * {}", step);
  if (period != 0) out += text(" % {}", period);
  if (start != 0) out += text(" {} {}", start < 0 ? '-' : '+', std::abs(start));
  if (differs_by_rank) out += text(" + {} * rank", kRankShift);
  return input.type.dtype == Dtype::kBool ? text("(({}) % 2)", out) : text("({})", out);
}

// Also appends the names that it returns.
std::string inputs_source(const Function& function, std::vector<std::string>& made) {
  std::string out = text("def inputs({}):\n", function.groups() != 0 ? "rank=0" : "");
  std::vector<std::string> bases;
  for (const Input& input : function.inputs) {
    const Tensor& type = input.type;
    const std::string data = data_of(function, input);
    const std::string typed = text(".to({})", spelled(type.dtype));
    std::string value = text("{}.view({}){}", data, dims_text(type.shape), typed);
    if (!function.is_plain(input)) {
      const std::string base = text("base{}", input.shares.value_or(input.id));
      if (!input.shares) out += text("    {} = {}{}\n", bases.emplace_back(base), data, typed);
      value = text("{}.as_strided({}, {}, {})", base, dims_text(type.shape), dims_text(type.strides), type.offset);
    }
    out += text("    {} = {}{}\n", made.emplace_back(function.name(input.id)), value,
                input.requires_grad ? ".requires_grad_()" : "");
  }
  made.append_range(bases);
  if (function.has(Kind::kUnevenBatch))
    out += text("    {} = torch.zeros(2{}, 2)\n", made.emplace_back("batch"),
                function.groups() != 0 ? " + 62 * rank" : "");
  return out + text("    return {}\n", tuple(join(made, ", ")));
}

std::string parameters_of(const Function& function) {
  const auto ids = function.inputs | std::views::transform(&Input::id) | std::ranges::to<std::vector>();
  if (!function.has(Kind::kUnevenBatch)) return names(function, ids);
  return ids.empty() ? "batch" : names(function, ids) + ", batch";
}

std::string run_source(const Function& function, const Meaning& meaning, std::vector<std::string> given) {
  given.insert(given.begin(), "function");
  const std::string results = tuple(names(function, function.outputs));
  // The compiler only takes a write inside a block if gradients are off.
  std::string out = text("{}def run({}):\n", function.has_blocks() ? "@torch.no_grad()\n" : "", join(given, ", "));
  if (function.has(Kind::kDraw)) out += "    torch.manual_seed(0)\n";
  out += text("    {}function({})\n", function.outputs.empty() ? "" : results + " = ", parameters_of(function));
  std::vector<std::string> seen;
  seen.reserve(meaning.observed.size());
  for (const Observed& observed : meaning.observed) seen.push_back(text("\"{0}\": {0}", observed.name));
  if (function.trains()) {
    // Each element gets a gradient of its own. A remainder would jump where a value rounds the other way.
    out += text("    losses = [(t * {}).sum() for t in [{}] if t.requires_grad]\n",
                function.may_round ? "t.detach()" : "(t.detach() % 3 + 1)", names(function, function.outputs));
    // A compile that cuts every result off from its gradient leaves no loss. That is a wrong value, and no crash.
    out += "    torch.autograd.backward(losses)\n";
    for (const Input& input : function.inputs) {
      if (input.requires_grad) seen.push_back(text("\"{0}.grad\": gradient({0})", function.name(input.id)));
    }
  }
  return out + text("    return {{{}}}\n", join(seen, ", "));
}

}  // namespace

bool is_large(const Meaning& meaning) { return meaning.peak_bytes >= kLargeBytes; }

std::vector<SourceLine> program_lines(const Function& function, const Meaning& meaning) {
  // Eager mode holds a tensor for as long as it has a name. A block could not be told of a name that was deleted.
  std::map<Id, Id> last_users;
  if (is_large(meaning) && !function.has_blocks()) {
    for (const Node& node : function.nodes) {
      for (const Id read : node.reads) last_users[read] = node.id;
    }
  }
  std::vector<SourceLine> lines = {{text("def program({}):", parameters_of(function))}};
  const Node* opening = nullptr;
  for (const Node& node : function.nodes) {
    if (node.op->is_marker()) {
      if (opening == nullptr) opening = &node;
      for (const std::string& line : marker_lines(function, node, *opening)) lines.push_back({"    " + line, node.id});
      if (node.op->name.starts_with("end_")) opening = nullptr;
      continue;
    }
    const std::string indent(opening != nullptr ? 8 : 4, ' ');
    std::string value = expression(function, meaning, node);
    if (const Json* part = node.call.find("part")) {
      if (!continues_a_call(function, node)) lines.push_back({text("{}parts = {}", indent, value), node.id});
      value = text("parts[{}]", part->line());
    }
    const std::string result = meaning.types.contains(node.id) ? function.name(node.id) + " = " : "";
    lines.push_back({text("{}{}{}", indent, result, value), node.id});
    std::vector<Id> dead;
    for (const auto& [id, user] : last_users) {
      if (user == node.id && id >= function.inputs.size() && !std::ranges::contains(function.outputs, id))
        dead.push_back(id);
    }
    if (!dead.empty()) lines.back().text += "; del " + names(function, dead);
  }
  lines.push_back({"    return " + tuple(names(function, function.outputs))});
  return lines;
}

std::string module_source(const Function& function, const Meaning& meaning) {
  std::string out;
  if (function.has(Kind::kSizeFromData)) {
    out += "torch._dynamo.config.capture_scalar_outputs = True\n";
    out += "torch._dynamo.config.capture_dynamic_output_shape_ops = True\n\n";
  }
  for (const SourceLine& line : program_lines(function, meaning)) out += line.text + '\n';
  std::vector<std::string> made;
  out += '\n' + inputs_source(function, made);
  return out + '\n' + run_source(function, meaning, made);
}

}  // namespace peakfuzz::compile
