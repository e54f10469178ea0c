#include "src/suites/compile/conditions.h"

#include <algorithm>
#include <map>
#include <set>

namespace peakfuzz::compile {
namespace {

using Conditions = std::set<std::string_view>;

// Follows values from storage to storage. Without these conditions, the plainest fault of a pass would cover the
// others.
void add_flows(const Function& function, const Meaning& meaning, Conditions& found) {
  const auto storage = [&](Id id) { return meaning.types.at(id).storage; };
  std::map<std::uint32_t, std::set<std::uint32_t>> sources;
  std::set<std::uint32_t> outdated;  // One of their sources was written since.
  const auto observe = [&](Id id) { found.insert(outdated.contains(storage(id)) ? "value outlives a write" : ""); };
  for (const Node& node : function.nodes) {
    if (node.op->is_view() || node.op->is_marker() || node.op->kind == Kind::kWait) continue;
    const bool scatters = node.op->kind == Kind::kViewScatter || node.op->kind == Kind::kIndexedScatter;
    const std::size_t targets = scatters ? 1 : node.written();
    std::set<std::uint32_t> from;
    for (const Id read : std::span(node.reads).subspan(targets)) {
      from.insert_range(sources[storage(read)]);
      from.insert(storage(read));
    }
    std::ranges::for_each(node.reads, observe);
    for (const Id target : std::span(node.reads).first(targets)) {
      if (from.contains(storage(target))) found.insert("operand from its target");
    }
    for (const Id target : std::span(node.reads).first(node.written())) {
      for (const auto& [other, of_other] : sources) {
        if (other != storage(target) && of_other.contains(storage(target))) outdated.insert(other);
      }
      sources[storage(target)].insert_range(from);
    }
    if (scatters) from.insert(storage(node.reads[0]));
    if (meaning.types.contains(node.id)) sources[storage(node.id)].insert_range(from);
  }
  std::ranges::for_each(function.outputs, observe);
  for (const Input& input : function.inputs) observe(input.id);
}

}  // namespace

std::string_view condition_of(Kind kind) {
  switch (kind) {
    case Kind::kView:
    case Kind::kPointwise:
    case Kind::kPointwiseWrite:
    case Kind::kCopyWrite:
      return "";
    case Kind::kOverlappingView:
      return "overlapping view";
    case Kind::kDtypeView:
      return "dtype view";
    case Kind::kCopy:
      return "no-op";
    case Kind::kConstant:
      return "constant";
    case Kind::kReduction:
      return "reduction";
    case Kind::kProduct:
      return "matrix product";
    case Kind::kCat:
      return "cat";
    case Kind::kGather:
      return "gather";
    case Kind::kScan:
      return "sort or scan";
    case Kind::kViewScatter:
      return "view scatter";
    case Kind::kIndexedScatter:
      return "indexed scatter";
    case Kind::kIndexedWrite:
      return "indexed write";
    case Kind::kLibraryWrite:
      return "library write";
    case Kind::kOut:
      return "out=";
    case Kind::kForeach:
      return "foreach";
    case Kind::kCustom:
      return "custom operation";
    case Kind::kCustomWrite:
      return "custom write";
    case Kind::kDraw:
      return "random draw";
    case Kind::kSizeFromData:
      return "size from data";
    case Kind::kCollective:
    case Kind::kWait:
      return "collective";
    case Kind::kUnevenBatch:
      return "uneven batch";
    case Kind::kCond:
      return "cond";
    case Kind::kWhile:
      return "while_loop";
    case Kind::kOpaque:
      return "operation without a rule";
  }
  return "";
}

bool changes_nothing(const Node& node) {
  const auto has_value = [&](double value) { return Call{{}, node.literals}.scalar(0) == value; };
  const bool scales = node.is("mul_scalar") || node.is("div_scalar");
  return (node.is("add_scalar") && has_value(0)) || (scales && has_value(1)) || node.is("clone");
}

std::vector<std::string> conditions_of(const Function& function, const Meaning& meaning) {
  Conditions found;
  const auto add = [&](bool holds, std::string_view condition) { found.insert(holds ? condition : ""); };
  std::set<std::uint32_t> input_storages;
  for (const Input& input : function.inputs) {
    input_storages.insert(meaning.types.at(input.id).storage);
    add(input.shares.has_value(), "inputs share storage");
    add(!input.shares && !function.is_plain(input), "strided input");
  }
  for (const Node& node : function.nodes) {
    // A constant list of indices is no condition, since an input would do the same.
    add(!node.is("indices"), changes_nothing(node) ? "no-op" : condition_of(node.op->kind));
    add(node.op->has(kReturnsTarget), kReturnedArgument);
    add(node.op->name.ends_with("_coalesced"), "coalesced collective");
    for (const Id target : std::span(node.reads).first(node.written())) {
      add(true, "write");
      add(input_storages.contains(meaning.types.at(target).storage), "write to an input");
      add(target >= function.inputs.size() && function.node(target).op->is_view(), "write through a view");
    }
  }
  add_flows(function, meaning, found);
  add(function.trains(), "training");
  add(!function.idle_waits().empty(), "unused collective");
  add(function.groups() > 1, "second group");
  for (const auto& [name, value] : function.settings.members()) add(true, name);
  found.erase("");
  return {found.begin(), found.end()};
}

}  // namespace peakfuzz::compile
