#include "src/suites/program/passes/partition.h"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>

#include "src/suites/schedule/memory/estimate.h"

namespace peakfuzz::program {
namespace {

bool has_symbol(const Program& program, OpId operation, std::string_view symbol) {
  return std::ranges::any_of(program.operations[operation].results, [&](TensorId result) {
    const std::string& own = program.tensors[result].symbol;
    return !own.empty() && (symbol.empty() || own == symbol);
  });
}

bool is_named(const Operation& operation, const Config& config, Option rules) {
  return is_custom(operation.kind) && std::ranges::contains(config.names(rules), operation.operator_name());
}

bool uses_unsafe_size(const Program& program, OpId operation, const Config& config) {
  if (config.is_default(Option::kUnsafeSizeRules) || !has_symbol(program, operation, "")) return false;
  for (const OpId source_of_size : IdRange<OpId>(0, index_of(operation))) {
    if (!is_named(program.operations[source_of_size], config, Option::kUnsafeSizeRules)) continue;
    const std::string_view symbol = program.defined_symbol(source_of_size);
    if (!symbol.empty() && has_symbol(program, operation, symbol)) return true;
  }
  return false;
}

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (!std::ranges::contains(items, item)) items.push_back(item);
}

}  // namespace

std::string_view should_partition(const Program& program, OpId operation, const Config& config) {
  const Operation& op = program.operations[operation];
  if (is_named(op, config, Option::kCustomRules)) return "a custom rule names it";
  if (!config.on(Option::kPartition)) return "CUDA graphs are off";
  if (program.device(operation) != Device::kCuda) return "it runs on the CPU";
  if (op.kind == OpKind::kCopy) return "it copies between devices";
  if (op.kind == OpKind::kCond) return "it is a conditional";
  if (!program.defined_symbol(operation).empty()) return "its data decides a size";
  if (op.unsafe) return "it is tagged as unsafe";
  if (uses_unsafe_size(program, operation, config)) return "it uses a size that a rule calls unsafe";
  if (config.on(Option::kSkipDynamic) && has_symbol(program, operation, "")) return "it has a dynamic size";
  return {};
}

schedule::Order reorder_for_minimizing_partition(const schedule::Plan& plan, const Marks& marks, double budget) {
  std::array<std::priority_queue<schedule::NodeId, std::vector<schedule::NodeId>, std::greater<>>, 2>
      ready;  // By mark.
  IdVector<schedule::NodeId, std::size_t> waiting_for;
  for (const schedule::NodeId node : plan.graph.nodes()) {
    waiting_for.push_back(plan.predecessors[node].size());
    if (waiting_for.back() == 0) ready[marks[node]].push(node);
  }
  schedule::Order order;
  for (std::size_t side = 1; order.size() < plan.size(); side = 1 - side) {
    while (!ready[side].empty()) {
      order.push_back(ready[side].top());
      ready[side].pop();
      for (const schedule::NodeId next : plan.successors[order.back()]) {
        if (--waiting_for[next] == 0) ready[marks[next]].push(next);
      }
    }
  }
  schedule::Order start = schedule::starting_order(plan.graph);
  const double allowed = static_cast<double>(schedule::estimate_peak(plan, start)) * budget;
  return static_cast<double>(schedule::estimate_peak(plan, order)) < allowed ? order : start;
}

schedule::Order reorder_for_partition_with_simple_dependency(const schedule::Plan& plan, const Marks& marks) {
  schedule::Order order = schedule::starting_order(plan.graph);
  std::ranges::stable_sort(order, {}, [&](schedule::NodeId node) {
    if (marks[node] == 0) return 0;
    return plan.predecessors[node].empty() ? -1 : plan.successors[node].empty() ? 1 : 0;
  });
  return order;
}

Signature partition_signature(const Program& program, const Steps& steps, schedule::Window partition) {
  Signature signature;
  IdVector<TensorId, char> is_local(program.tensors.size());
  for (std::size_t step = partition.first; step <= partition.last; ++step) {
    const Operation& operation = program.operations[steps.order[step]];
    for (const TensorId argument : operation.arguments()) {
      if (is_local[argument] == 0)
        add_once(program.tensors[argument].constant ? signature.constants : signature.inputs, argument);
    }
    for (const TensorId result : operation.results) {
      is_local[result] = 1;
      signature.outputs.push_back(result);
      if (!program.tensors[result].symbol.empty()) add_once(signature.symbols, program.tensors[result].symbol);
    }
    for (const TensorId dead : steps.last_uses[step]) {
      if (is_local[dead] != 0) {
        std::erase(signature.outputs, dead);
      } else {
        // It need not be an argument: the last use may be through a view.
        add_once(signature.inputs, dead);
        signature.freed.push_back(dead);
      }
    }
  }
  return signature;
}

}  // namespace peakfuzz::program
