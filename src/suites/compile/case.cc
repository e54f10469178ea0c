#include "src/suites/compile/case.h"

#include <algorithm>
#include <cstdlib>

#include "src/suites/compile/conditions.h"
#include "src/suites/compile/function/function_file.h"
#include "src/suites/compile/function/source.h"

namespace peakfuzz::compile {
namespace {

std::uint64_t cost_of(const Node& node) {
  if (changes_nothing(node)) return node.is("clone") ? 3 : 4;
  if (node.is("add_scalar") || node.is("add_scalar_") || node.is("slice")) return 0;
  if (node.op->has(kReturnsTarget)) return 5;
  if (node.op->kind == Kind::kCollective)
    return 3 + node.reads.size() + node.op->lists + node.group() + (node.reduces_to_max() ? 1 : 0);
  return node.is("copy_") ? 1 : node.reads.size() + (condition_of(node.op->kind).empty() ? 1 : 3);
}

// A collective that stays keeps all its waits.
void drop_dead_nodes(Function& function, const std::set<Id>& idle_waits) {
  const std::set<Id> live = function.live(idle_waits);
  std::erase_if(function.nodes, [&](const Node& node) {
    return !live.contains(node.op->kind == Kind::kWait ? node.reads[0] : node.id);
  });
}

}  // namespace

std::string FunctionCase::text() const { return function_text(function); }

std::size_t FunctionCase::nodes() const {
  return std::ranges::count_if(
      function.nodes, [](const Node& node) { return !node.op->is_marker() || node.is("cond") || node.is("while"); });
}

Complexity FunctionCase::complexity() const {
  std::uint64_t calls = 0;
  for (const Node& node : function.nodes) calls += cost_of(node);
  std::uint64_t oddities = 0;
  for (const auto& [name, value] : function.settings.members()) oddities += 1 + value.items().size();
  std::uint64_t sizes = 0;
  std::uint64_t data = 0;
  for (const Input& input : function.inputs) {
    for (const bool is_odd : {!function.is_plain(input), input.shares.has_value(), input.requires_grad,
                              input.type.dtype != Dtype::kFloat32})
      oddities += is_odd ? 1 : 0;
    // A size of 1 has rules of its own, so it is no simpler than 4.
    for (const std::int64_t size : input.type.shape) sizes += size == 1 ? 5 : size;
    data += input.data.period != 0 ? 1 : 0;
  }
  return {nodes(), function.idle_waits().size(), function.outputs.size(), oddities, calls, sizes, data};
}

std::vector<std::string> FunctionCase::conditions() const { return conditions_of(function, meaning); }

bool FunctionCase::is_worth_compiling() const {
  const auto count = [&](Kind kind) {
    return std::ranges::count_if(function.nodes, [&](const Node& node) { return node.op->kind == kind; });
  };
  if (count(Kind::kDraw) > 1 || count(Kind::kWait) > 1 || function.has(Kind::kSizeFromData)) return true;
  // The interpreter does not know what a slip would do to values that may round.
  if (is_large(meaning) || function.may_round) return true;
  return std::ranges::any_of(meaning.slips, [&](const Slip& slip) {
    const std::optional<Meaning> slipped = interpret(function, slip);
    return !slipped || !meaning.looks_like(*slipped);
  });
}

CasePtr make_case(Function function, const std::set<Id>& idle_waits) {
  try {
    drop_dead_nodes(function, idle_waits);
    function.renumber();
    if (function.nodes.empty() || function.unused_id() > kMostNodes) return nullptr;
    Meaning meaning = interpret(function);
    return std::make_shared<FunctionCase>(std::move(function), std::move(meaning));
  } catch (const Undefined&) {
    return nullptr;
  } catch (const Flaw&) {
    return nullptr;
  }
}

}  // namespace peakfuzz::compile
