#include "src/suites/metadata/graph/edit_sequence.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace peakfuzz::metadata {

void EditSequence::set_graph(const TypedGraph& graph) {
  nodes.clear();
  for (const NodeId node : graph.order()) {
    if (node != kOutputNode) nodes.push_back({node, graph[node]});
  }
  outputs = graph[kOutputNode].reads;
}

void EditSequence::renumber() {
  std::ranges::stable_partition(nodes, [](const Node& node) { return node.call.is_input(); });
  constexpr NodeId kNowhere{UINT32_MAX};
  IdVector<NodeId, NodeId> renamed = {kOutputNode};
  std::uint32_t count = 0;
  each_node([&](Node& node) {
    renamed.resize(std::max(renamed.size(), index_of(node.id) + 1), kNowhere);
    const NodeId old = std::exchange(node.id, NodeId{++count});
    renamed[old] = node.id;
  });
  each_reference([&](NodeId& node) { node = index_of(node) < renamed.size() ? renamed[node] : kNowhere; });
  names.clear();
}

IdVector<NodeId, std::string> EditSequence::usual_names() const {
  IdVector<NodeId, std::string> usual = {"output"};
  std::size_t inputs = 0;
  std::size_t others = 0;
  each_node([&](const Node& node) {
    usual.push_back(node.call.is_input() ? "x" + std::to_string(inputs++) : "n" + std::to_string(others++));
  });
  return usual;
}

std::size_t EditSequence::operation_count() const {
  std::size_t count = 0;
  each_node([&](const Node& node) { count += node.call.is_input() ? 0 : 1; });
  return count;
}

const char* EditApplier::add(const Node& node, NodeId next) { return graph_.apply({node.id, {}, node.call, next}); }

const char* EditApplier::set_outputs(const std::vector<NodeId>& outputs) {
  return graph_.apply({kOutputNode, graph_[kOutputNode], make_call("output", outputs)});
}

const char* EditApplier::apply(const Edit& edit) {
  steps_.emplace_back();
  const char* problem = lower(edit);
  if (problem != nullptr) retract();
  return problem;
}

void EditApplier::retract() {
  for (const Step& step : std::views::reverse(steps_.back())) graph_.apply(step.inverse());
  steps_.pop_back();
}

const char* EditApplier::take(Step step) {
  if (step.after.op == nullptr && graph_.has(step.node)) step.next = graph_.order()[graph_.position(step.node) + 1];
  const char* problem = graph_.apply(step);
  if (problem == nullptr) steps_.back().push_back(std::move(step));
  return problem;
}

const char* EditApplier::hand_over(NodeId node, NodeId replacement) {
  for (const NodeId user : graph_.users(node)) {
    Call call = graph_[user];
    std::ranges::replace(call.reads, node, replacement);
    if (const char* problem = take({user, graph_[user], std::move(call)})) return problem;
  }
  return take({node, graph_[node], {}});
}

const char* EditApplier::lower(const Edit& edit) {
  if (edit.kind == EditKind::kUndo) {
    if (edit.index >= steps_.size() - 1) return "it can only undo an earlier edit";
    for (const Step& step : std::views::reverse(steps_[edit.index])) {
      if (const char* problem = take(step.inverse())) return problem;
    }
    return nullptr;
  }
  if (!graph_.has(edit.node)) return "its node is not in the graph at that point";
  Call call = graph_[edit.node];
  if (call.is_input() || call.is_output()) return "an input can't be edited";
  const bool adds = edit.kind == EditKind::kInsert || edit.kind == EditKind::kReplace;
  if (adds == edit.added.empty()) return adds ? "it adds no node" : "only insert and replace add nodes";
  for (const Node& node : edit.added) {
    if (const char* problem = take({node.id, {}, node.call, edit.node})) return problem;
  }
  switch (edit.kind) {
    case EditKind::kReplace:
      return hand_over(edit.node, edit.added.back().id);
    case EditKind::kErase:
      return call.reads.empty() ? "its node reads nothing" : hand_over(edit.node, call.reads.front());
    case EditKind::kRetarget:
      if (!edit.op->is_called_like(*call.op)) return "the new operation takes other arguments";
      call.op = edit.op;
      break;
    case EditKind::kLiteral:
      if (edit.index >= call.literals.size() || !call.op->parameters[edit.index].accepts(edit.value))
        return "the node has no parameter that takes this value";
      call.literals[edit.index] = edit.value;
      break;
    default:
      if (edit.index >= call.reads.size()) return "the node has no such operand";
      call.reads[edit.index] = adds ? edit.added.back().id : edit.source;
  }
  return take({edit.node, graph_[edit.node], std::move(call)});
}

std::optional<Flaw> compute_states(const EditSequence& sequence, std::vector<State>& states) {
  EditApplier applier;
  for (const Node& node : sequence.nodes) {
    if (const char* problem = applier.add(node)) return Flaw{problem, {}, node.id};
  }
  if (const char* problem = applier.set_outputs(sequence.outputs)) return Flaw{problem, {}, kOutputNode};
  states.clear();
  std::vector<Step> steps;
  for (std::size_t next = 0; next <= sequence.edits.size(); ++next) {
    if (next == 0 || next == sequence.edits.size() || sequence.edits[next].starts_round) {
      if (states.size() > kMaxRounds) return Flaw{"it is past the limit of 64 rounds", next - 1, {}};
      State& state = states.emplace_back(applier.graph(), Values(), std::exchange(steps, {}));
      if (const auto refusal = propagate(state.graph, state.values))
        return Flaw{refusal->why, next == 0 ? std::nullopt : std::optional(next - 1), refusal->node};
    }
    if (next == sequence.edits.size()) break;
    if (next == kMaxEdits) return Flaw{"it is past the limit of 1,000 edits", next, {}};
    if (const char* problem = applier.apply(sequence.edits[next])) return Flaw{problem, next, {}};
    steps.insert(steps.end(), applier.steps(next).begin(), applier.steps(next).end());
  }
  return std::nullopt;
}

}  // namespace peakfuzz::metadata
