#include "src/suites/program/passes/pipeline.h"

#include <algorithm>
#include <string>
#include <utility>

#include "src/suites/program/passes/lowering.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::program {
namespace {

using enum Line::Action;

std::vector<Name> names_of(const std::vector<TensorId>& tensors) {
  std::vector<Name> names;
  names.reserve(tensors.size());
  for (const TensorId tensor : tensors) names.push_back(static_cast<Name>(tensor));
  return names;
}

// Writes the functions for a finished schedule.
class Emitter {
 public:
  Emitter(const Pipeline& pipeline, const Program& program, const Config& config, Compiled& out)
      : pipeline_(pipeline), program_(program), config_(config), out_(out), owns_storage_(program.tensors.size()) {
    for (const TensorId tensor : program.tensors.ids()) out.tensors.emplace_back(out.names.add(""), tensor);
    for (const Operation& operation : program.operations) {
      for (const TensorId result : operation.results) owns_storage_[result] = operation.kind != OpKind::kView ? 1 : 0;
    }
  }

  void emit(const Steps& steps, const Marks& marks, std::vector<Bytes> estimate) {
    estimate_ = std::move(estimate);
    Function entry = {.returns = names_of(program_.outputs)};
    for (const TensorId input : program_.inputs) {
      const Tensor& tensor = program_.tensors[input];
      if (!tensor.constant) entry.parameters.push_back(static_cast<Name>(input));
      if (!tensor.symbol.empty() && !std::ranges::contains(entry.parameters, symbol(tensor.symbol)))
        entry.parameters.push_back(symbol(tensor.symbol));
    }
    out_.functions.emplace_back();
    std::vector<PlannedLine> lines;
    for (std::size_t first = 0, last = 0; first < marks.size(); first = ++last) {
      if (marks[static_cast<schedule::NodeId>(first)] != 0) {
        add_step(steps, first, lines);
        continue;
      }
      while (last + 1 < marks.size() && marks[static_cast<schedule::NodeId>(last + 1)] == 0) ++last;
      lines.push_back({add_partition(steps, {first, last}), first});
    }
    out_.functions.front() = planned(std::move(entry), std::move(lines));
  }

 private:
  Name symbol(std::string_view name) {
    const auto found = std::ranges::find(out_.names, name);
    return found != out_.names.end() ? static_cast<Name>(found - out_.names.begin())
                                     : out_.names.add(std::string(name));
  }

  void add_step(const Steps& steps, std::size_t step, std::vector<PlannedLine>& lines) {
    const OpId id = steps.order[step];
    const Operation& operation = program_.operations[id];
    const auto add = [&](Line line) { lines.push_back({std::move(line), step}); };
    const std::string_view defined = program_.defined_symbol(id);
    for (const TensorId result : operation.results) {
      const std::string& size = program_.tensors[result].symbol;
      if (size != defined && !size.empty()) add({kUse, {symbol(size)}});
    }
    Line run = {kRun, names_of(operation.arguments()), names_of(operation.results), kNoTensor, id};
    if (is_allocated(operation.kind)) {
      add({kAllocate, {}, run.out, operation.results.front()});
      run.in.push_back(std::exchange(run.out, {}).front());
    }
    if (operation.kind != OpKind::kEmpty) add(std::move(run));
    if (!defined.empty()) add({kUse, names_of(operation.results), {symbol(defined)}});
    for (const TensorId dead : steps.last_uses[step]) {
      add({kFree, {static_cast<Name>(dead)}, {}, dead});
      lines.back().owns_storage = owns_storage_[dead] != 0 && config_.on(Option::kReuse);
    }
  }

  // Returns the call.
  Line add_partition(const Steps& steps, schedule::Window partition) {
    const Signature signature = pipeline_.signature(program_, steps, partition);
    Function function = {names_of(signature.inputs), {}, names_of(signature.outputs), names_of(signature.constants)};
    for (const std::string& size : signature.symbols) function.parameters.push_back(symbol(size));
    Line call = {kCall, function.parameters, function.returns};
    call.index = out_.functions.size();
    call.handed_over = names_of(signature.freed);
    std::vector<PlannedLine> lines;
    for (std::size_t step = partition.first; step <= partition.last; ++step) add_step(steps, step, lines);
    out_.functions.push_back(planned(std::move(function), std::move(lines)));
    return call;
  }

  Function planned(Function function, std::vector<PlannedLine> lines) {
    function.estimate = estimate_;
    pipeline_.trim(program_, lines, function.returns);
    function.lines = memory_plan_reuse(program_, std::move(lines), estimate_, pipeline_);
    return function;
  }

  const Pipeline& pipeline_;
  const Program& program_;
  const Config& config_;
  Compiled& out_;
  IdVector<TensorId, char> owns_storage_;
  std::vector<Bytes> estimate_;
};

template <class List>
List permuted(const List& items, const schedule::Order& order) {
  List result;
  for (const schedule::NodeId node : order) result.push_back(items.data()[index_of(node)]);
  return result;
}

}  // namespace

schedule::Order Pipeline::reorder(std::string_view stage, const schedule::Plan& plan, const Marks& marks,
                                  const Config& config) const {
  if (stage == kMinimizingStage)
    return reorder_for_minimizing_partition(plan, marks, config.factor(Option::kPartitionBudget));
  if (stage == kSimpleDependencyStage) return reorder_for_partition_with_simple_dependency(plan, marks);
  return (*schedule::find_method(stage))(plan, config.of_methods).order;
}

std::vector<Bytes> Pipeline::estimate(const schedule::Plan& plan) const {
  return schedule::estimate_steps(plan, schedule::starting_order(plan.graph));
}

Compiled Pipeline::compile(const Program& program, const Config& config) const {
  const Dependencies needs = dependencies(program);
  std::vector<OpId> order = live(program, needs);
  schedule::Graph graph = lower(program, needs, order);
  Marks marks;
  for (const OpId operation : order) marks.push_back(stays_out(program, operation, config) ? 1 : 0);
  Compiled out = {.edges = operation_edges(graph, order), .stages = {{std::string(kDeadNodeStage), order}}};

  std::vector<std::string> stages = config.passes();
  if (config.on(Option::kPartition) && config.on(Option::kPartitionReorders))
    stages.insert(stages.end(), {std::string(kMinimizingStage), std::string(kSimpleDependencyStage)});
  for (std::string& name : stages) {
    const schedule::Plan plan(graph);
    const schedule::Order moved = reorder(name, plan, marks, config);
    Stage& stage = out.stages.emplace_back(Stage{std::move(name), order = permuted(order, moved)});
    if (stage.name == kMinimizingStage)
      stage.peaks = {schedule::estimate_peak(plan, schedule::starting_order(graph)),
                     schedule::estimate_peak(plan, moved)};
    marks = permuted(marks, moved);
    if (!std::ranges::is_sorted(moved)) graph = reordered(graph, moved);
  }

  const std::vector<Bytes> memory = estimate(schedule::Plan(graph));
  out.estimated_peak = memory.empty() ? 0 : std::ranges::max(memory);
  Emitter(*this, program, config, out).emit(steps(program, needs, order), marks, memory);
  return out;
}

}  // namespace peakfuzz::program
