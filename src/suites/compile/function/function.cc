#include "src/suites/compile/function/function.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "src/base/text.h"

namespace peakfuzz::compile {

std::size_t Node::written() const {
  const Json* writes = op->kind == Kind::kOpaque ? call.find("writes") : nullptr;
  return writes != nullptr ? *writes->as<std::int64_t>() : op->written(reads.size());
}

std::int64_t Function::groups() const {
  std::int64_t count = 0;
  for (const Node& node : nodes) {
    if (node.op->kind == Kind::kCollective) count = std::max(count, node.group() + 1);
  }
  return count;
}

bool Function::has(Kind kind) const {
  return std::ranges::any_of(nodes, [&](const Node& node) { return node.op->kind == kind; });
}

bool Function::trains() const { return std::ranges::any_of(inputs, &Input::requires_grad); }

bool Function::is_dynamic() const {
  const Json* dynamic = settings.find("dynamic");
  return dynamic != nullptr && *dynamic == Json(true);
}

std::string Function::name(Id id) const {
  return id < inputs.size() ? text("x{}", id) : text("t{}", id - inputs.size());
}

bool Function::is_plain(const Input& input) const {
  return !input.shares && input.type.offset == 0 && input.type.strides == contiguous_strides(input.type.shape) &&
         !std::ranges::contains(inputs, std::optional(input.id), &Input::shares);
}

std::int64_t Function::storage_elements(const Input& owner) const {
  std::int64_t elements = extent(owner.type);
  for (const Input& other : inputs) {
    if (other.shares == owner.id) elements = std::max(elements, extent(other.type));
  }
  return elements;
}

Id Function::unused_id() const {
  Id id = 0;
  for (const Input& input : inputs) id = std::max(id, input.id + 1);
  for (const Node& node : nodes) id = std::max(id, node.id + 1);
  return id;
}

std::set<Id> Function::idle_waits() const {
  std::set<Id> idle;
  for (const Node& node : nodes) {
    for (const Id read : node.reads) idle.erase(read);
    if (node.op->kind == Kind::kWait && !std::ranges::contains(outputs, node.id)) idle.insert(node.id);
  }
  return idle;
}

std::set<Id> Function::live(const std::set<Id>& kept) const {
  std::set<Id> used(outputs.begin(), outputs.end());
  for (const Node& node : nodes | std::views::reverse) {
    if (node.written() != 0 || node.op->is_marker() || kept.contains(node.id)) used.insert(node.id);
    if (used.contains(node.id)) used.insert(node.reads.begin(), node.reads.end());
  }
  return used;
}

void Function::renumber() {
  std::set<Id> used;
  for (const Node& node : nodes) used.insert(node.reads.begin(), node.reads.end());
  for (const Input& input : inputs) {
    if (input.shares && used.contains(input.id)) used.insert(*input.shares);
  }
  std::erase_if(inputs, [&](const Input& input) { return !used.contains(input.id); });
  std::map<Id, Id> numbers;
  const auto look_up = [&](Id& id) {
    require(numbers.contains(id), "a tensor is used before it is made");
    id = numbers[id];
  };
  const auto define = [&](Id& id) { id = numbers.emplace(id, numbers.size()).first->second; };
  for (Input& input : inputs) {
    if (input.shares) look_up(*input.shares);
    define(input.id);
  }
  for (Node& node : nodes) {
    std::ranges::for_each(node.reads, look_up);
    define(node.id);
  }
  std::ranges::for_each(outputs, look_up);
}

Node make_node(Id id, std::string_view op, std::vector<Id> reads, std::vector<Literal> literals) {
  Node node = {id, find_op(op), std::move(reads), std::move(literals)};
  while (node.literals.size() < node.op->parameters.size())
    node.literals.push_back(node.op->parameters[node.literals.size()].plain);
  return node;
}

}  // namespace peakfuzz::compile
