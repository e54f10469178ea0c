#include "src/suites/compile/function/function.h"

#include <algorithm>
#include <map>
#include <set>

#include "src/base/text.h"

namespace peakfuzz::compile {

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
