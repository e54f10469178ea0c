// Each candidate costs a compile, so a pass offers only those that have a meaning and gain no condition.
#include "src/suites/compile/reductions.h"

#include <algorithm>
#include <array>
#include <set>

#include "src/suites/compile/case.h"
#include "src/suites/compile/function/settings.h"

namespace peakfuzz::compile {
namespace {

// Changes one place of `function`, which started as that of `whole`. Ids stay as they were.
using Edit = void(const FunctionCase& whole, Function& function, std::size_t place);

template <Edit* kEdit>
CasePtr edited(const Case& any, std::size_t begin, std::size_t end) {
  const FunctionCase& whole = FunctionCase::of(any);
  Function function = whole.function;
  for (std::size_t place = end; place-- > begin;) kEdit(whole, function, place);
  CasePtr made = make_case(std::move(function), whole.function.idle_waits());
  return made != nullptr && std::ranges::includes(whole.conditions(), FunctionCase::of(*made).conditions()) ? made
                                                                                                            : nullptr;
}

// For an edit that seldom works at several places at once.
template <Edit* kEdit>
CasePtr edited_singly(const Case& whole, std::size_t begin, std::size_t end) {
  return end - begin == 1 ? edited<kEdit>(whole, begin, end) : nullptr;
}

std::size_t node_count(const Case& whole) { return FunctionCase::of(whole).function.nodes.size(); }
std::size_t input_count(const Case& whole) { return FunctionCase::of(whole).function.inputs.size(); }
std::size_t output_count(const Case& whole) { return FunctionCase::of(whole).function.outputs.size(); }
std::size_t setting_count(const Case& whole) { return FunctionCase::of(whole).function.settings.members().size(); }
std::size_t twice_each_node(const Case& whole) { return 2 * node_count(whole); }
std::size_t twice(const Case& /*whole*/) { return 2; }
std::size_t once(const Case& /*whole*/) { return 1; }

void erase_node(Function& function, Id id) {
  std::erase_if(function.nodes, [&](const Node& node) { return node.id == id; });
}

void add_output(const FunctionCase& whole, Function& function, Id id) {
  if (id >= whole.function.inputs.size() && !std::ranges::contains(function.outputs, id))
    function.outputs.push_back(id);
}

void replace_uses(const FunctionCase& whole, Function& function, Id from, Id to) {
  for (Node& node : function.nodes) std::ranges::replace(node.reads, from, to);
  if (std::erase(function.outputs, from) != 0) add_output(whole, function, to);
}

std::vector<Node> waits_for(const Function& function, const Node& collective) {
  std::vector<Node> waits = function.nodes;
  std::erase_if(waits, [&](const Node& node) { return node.reads != std::vector{collective.id}; });
  return waits;
}

void drop_with_users(const FunctionCase& whole, Function& function, std::size_t place) {
  std::set<Id> gone = {whole.function.nodes[place].id};
  for (const Node& node : function.nodes) {
    if (std::ranges::any_of(node.reads, [&](Id read) { return gone.contains(read); })) gone.insert(node.id);
  }
  std::erase_if(function.nodes, [&](const Node& node) { return gone.contains(node.id); });
  std::erase_if(function.outputs, [&](Id id) { return gone.contains(id); });
}

void drop_output(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  function.outputs.erase(function.outputs.begin() + static_cast<std::ptrdiff_t>(place));
}

// Users get one of the node's operands in place of its result. What a write read is returned in its place.
template <std::size_t kOperand>
void bypass(const FunctionCase& whole, Function& function, std::size_t place) {
  const Node& node = whole.function.nodes[place];
  if (node.op->kind == Kind::kCollective && kOperand == 0) {
    for (const Node& wait : waits_for(whole.function, node)) {
      replace_uses(whole, function, wait.id, node.reads[std::get<std::int64_t>(wait.literals[0])]);
      erase_node(function, wait.id);
    }
  }
  if (kOperand >= node.reads.size() || node.op->is_marker()) return;
  erase_node(function, node.id);
  if (kOperand >= node.written() && node.written() != 0) add_output(whole, function, node.reads[kOperand]);
  replace_uses(whole, function, node.id, node.reads[kOperand]);
}

void become_input(const FunctionCase& whole, Function& function, std::size_t place) {
  const Node& node = whole.function.nodes[place];
  if (!whole.meaning.types.contains(node.id) || node.op->is_marker()) return;
  const Tensor& type = whole.meaning.types.at(node.id);
  // Integers start at 0, so that they are valid indices. Other data must differ from that of the inputs so far.
  const Ramp data = type.dtype == Dtype::kInt64 ? Ramp{0, 1, type.rank() == 1 ? 0 : 2} : Ramp{4, 5, 19};
  function.inputs.push_back({.id = node.id, .type = fresh(type.shape, type.dtype), .data = data});
  erase_node(function, node.id);
  std::erase(function.outputs, node.id);
}

// The first block takes the place of a cond, and one trip that of a loop.
void unwrap_blocks(const FunctionCase& whole, Function& function, std::size_t place) {
  const std::vector<Node>& nodes = whole.function.nodes;
  if (!nodes[place].is("cond") && !nodes[place].is("while")) return;
  const auto next_marker = [&](auto from) {
    return std::find_if(from + 1, nodes.end(), [](const Node& node) { return node.op->is_marker(); });
  };
  const auto opening = nodes.begin() + static_cast<std::ptrdiff_t>(place);
  const auto middle = next_marker(opening);
  const auto closing = next_marker(middle);
  for (const auto marker : {opening, middle, closing}) erase_node(function, marker->id);
  if (opening->is("cond")) std::for_each(middle, closing, [&](const Node& node) { erase_node(function, node.id); });
  replace_uses(whole, function, closing->id, (opening->is("cond") ? middle : closing)->reads[0]);
  replace_uses(whole, function, opening->id, opening->reads[0]);
}

void shorten_lists(const FunctionCase& whole, Function& function, std::size_t place) {
  Node& node = function.nodes[place / 2];
  const std::size_t length = node.op->list_length(whole.function.nodes[place / 2].reads.size());
  if (length < 2 || node.op->kind == Kind::kOpaque || node.op->kind == Kind::kCollective) return;
  for (std::size_t list = node.op->lists; list-- > 0;)
    node.reads.erase(node.reads.begin() + static_cast<std::ptrdiff_t>(list * length + place % 2));
}

// A coalesced collective becomes the plain one of its first or its second operand. The other parts become inputs.
void uncoalesce(const FunctionCase& whole, Function& function, std::size_t place) {
  const Node& collective = whole.function.nodes[place / 2];
  const auto kept = static_cast<std::int64_t>(place % 2);
  if (!collective.op->name.ends_with("_coalesced") || kept >= std::ssize(collective.reads)) return;
  const std::string_view plain = collective.op->name.substr(0, collective.op->name.rfind('_'));
  function.nodes[place / 2] = make_node(collective.id, plain, {collective.reads[kept]}, collective.literals);
  for (const Node& wait : waits_for(whole.function, collective)) {
    std::ranges::find(function.nodes, wait.id, &Node::id)->literals = {0L};
    if (wait.literals[0] != Literal(kept)) become_input(whole, function, wait.id - whole.function.inputs.size());
  }
}

void return_idle_wait(const FunctionCase& whole, Function& function, std::size_t place) {
  const Id id = whole.function.nodes[place].id;
  if (whole.function.idle_waits().contains(id)) add_output(whole, function, id);
}

// It sums, on the first group.
void plain_collective(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  Node& node = function.nodes[place];
  if (node.op->kind == Kind::kCollective) node = make_node(node.id, node.op->name, node.reads);
}

// At place 0, each list of passes loses its first, and at place 1 its last.
void drop_pass(const FunctionCase& whole, Function& function, std::size_t place) {
  for (const auto& [name, value] : whole.function.settings.members()) {
    if (value.items().size() > 1)
      function.settings.set(name, Json::list(value.items().subspan(1 - place, value.items().size() - 1)));
  }
}

// A write becomes `x.add_(1)` and any other operation `x + 1`.
void plainest_operation(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  Node& node = function.nodes[place];
  if (node.reads.empty() || node.op->is_marker() || node.op->is_view()) return;
  node = make_node(node.id, node.written() != 0 ? "add_scalar_" : "add_scalar", {node.reads[0]});
}

// A custom operation that returns its argument becomes one that does not.
void plain_custom_write(const FunctionCase& whole, Function& function, std::size_t place) {
  Node& node = function.nodes[place];
  if (!node.op->has(kReturnsTarget)) return;
  node = make_node(node.id, "negate_all", node.reads);
  replace_uses(whole, function, node.id, node.reads[0]);
}

// A write becomes a copy of its last operand, and any other operation a clone.
void copying_operation(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  Node& node = function.nodes[place];
  if (node.reads.size() <= node.written() || node.op->is_marker() || node.op->kind == Kind::kWait) return;
  node = node.written() != 0 ? make_node(node.id, "copy_", {node.reads[0], node.reads.back()})
                             : make_node(node.id, "clone", {node.reads[0]});
}

void drop_setting(const FunctionCase& whole, Function& function, std::size_t place) {
  const std::string name = whole.function.settings.members()[place].key;
  for (const SettingInfo& setting : settings()) {
    if (setting.name == name || setting.needs == name) function.settings.erase(setting.name);
  }
}

void drop_gradient(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  function.inputs[place].requires_grad = false;
}

void plain_layout(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  Input& input = function.inputs[place];
  if (input.shares) input.data = {4, 5, 19};
  input.shares.reset();
  input.type = fresh(input.type.shape, input.type.dtype);
}

void plain_dtype(const FunctionCase& /*whole*/, Function& function, std::size_t /*place*/) {
  const bool data_is_int64 = !function.inputs.empty() && function.inputs.front().type.dtype == Dtype::kInt64;
  for (Input& input : function.inputs) {
    const bool is_index = input.type.dtype == Dtype::kInt64 && !data_is_int64;
    if (input.type.dtype != Dtype::kBool && !is_index) input.type.dtype = Dtype::kFloat32;
  }
}

// Counting up is easiest to read in a report.
void plain_data(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  Input& input = function.inputs[place];
  if (is_float(input.type.dtype)) input.data = {1 + 100 * static_cast<std::int64_t>(place)};
}

// At place 1, every size above 4 becomes 4. At place 0, it is halved.
void smaller_sizes(const FunctionCase& /*whole*/, Function& function, std::size_t place) {
  const auto shrink = [&](Dims& shape) {
    for (std::int64_t& size : shape) size = size <= 4 ? size : place == 1 ? 4 : std::max<std::int64_t>(4, size / 2);
  };
  for (Input& input : function.inputs) {
    shrink(input.type.shape);
    input.type.strides = contiguous_strides(input.type.shape);
    if (input.type.dtype == Dtype::kInt64) input.data = {0, 1, 4};
  }
  for (Node& node : function.nodes) {
    for (std::size_t i = 0; i < node.literals.size(); ++i) {
      if (node.op->parameters[i].name == "shape") shrink(std::get<Dims>(node.literals[i]));
    }
  }
}

constexpr auto kReductions = std::to_array<Reduction>({
    {"drop settings", setting_count, edited<drop_setting>},
    {"drop outputs", output_count, edited<drop_output>},
    {"drop nodes", node_count, edited<drop_with_users>},
    {"unwrap blocks", node_count, edited_singly<unwrap_blocks>},
    {"bypass nodes", node_count, edited_singly<bypass<0>>},
    {"bypass nodes by their second operand", node_count, edited_singly<bypass<1>>},
    {"bypass nodes by their third operand", node_count, edited_singly<bypass<2>>},
    {"turn nodes into inputs", node_count, edited_singly<become_input>},
    {"shorten lists", twice_each_node, edited_singly<shorten_lists>},
    {"return what is waited for", node_count, edited<return_idle_wait>},
    {"plain collectives", node_count, edited<plain_collective>},
    {"uncoalesce collectives", twice_each_node, edited_singly<uncoalesce>},
    {"drop passes", twice, edited_singly<drop_pass>},
    {"drop gradients", input_count, edited<drop_gradient>},
    {"plain layouts", input_count, edited<plain_layout>},
    {"plain dtypes", once, edited<plain_dtype>},
    {"plainest operations", node_count, edited_singly<plainest_operation>},
    {"plain custom writes", node_count, edited_singly<plain_custom_write>},
    {"copying operations", node_count, edited_singly<copying_operation>},
    {"smaller sizes", twice, edited_singly<smaller_sizes>},
    {"plain data", input_count, edited<plain_data>},
});

}  // namespace

std::span<const Reduction> reductions() { return kReductions; }

}  // namespace peakfuzz::compile
