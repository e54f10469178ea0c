// Each pass changes one place of a sequence, and leaves it to make_case() to turn down what is no longer valid.
#include "src/suites/metadata/reductions.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "src/suites/metadata/case.h"

namespace peakfuzz::metadata {
namespace {

// The places of a pass over nodes are their ids, less 1. They stay the same while a range of them changes.
NodeId node_at(std::size_t place) { return static_cast<NodeId>(place + 1); }

std::size_t count_nodes(const Case& whole) { return EditsCase::of(whole).states.back().graph.id_count() - 1; }
std::size_t count_edits(const Case& whole) { return EditsCase::of(whole).sequence.edits.size(); }
std::size_t count_outputs(const Case& whole) { return EditsCase::of(whole).sequence.outputs.size(); }
std::size_t just_one(const Case& /*whole*/) { return 1; }

// Null if it is gone.
Call* call_of(EditSequence& sequence, NodeId id) {
  Call* found = nullptr;
  sequence.each_node([&](Node& node) { found = node.id == id ? &node.call : found; });
  return found;
}

// With the edits that undo it.
void erase_edit(EditSequence& sequence, std::size_t number) {
  std::vector<Edit>& edits = sequence.edits;
  std::vector<std::size_t> renumbered;
  std::vector<Edit> kept;
  bool starts_round = false;
  for (Edit& edit : edits) {
    const bool undoes = edit.kind == EditKind::kUndo;
    const bool goes = renumbered.size() == number || (undoes && renumbered[edit.index] == SIZE_MAX);
    renumbered.push_back(goes ? SIZE_MAX : kept.size());
    starts_round = starts_round || edit.starts_round;
    if (goes) continue;
    if (undoes) edit.index = renumbered[edit.index];
    edit.starts_round = std::exchange(starts_round, false);
    kept.push_back(std::move(edit));
  }
  edits = std::move(kept);
}

template <class Test>
void erase_edits_if(EditSequence& sequence, Test test) {
  for (std::size_t i = sequence.edits.size(); i-- > 0;) {
    if (test(sequence.edits[i])) erase_edit(sequence, i);
  }
}

// Whatever mentions the node gets `heir` in its place. The edits of the node go.
void substitute(EditSequence& sequence, NodeId gone, NodeId replacement) {
  const auto is_gone = [&](const Node& node) { return node.id == gone; };
  erase_edits_if(sequence, [&](const Edit& edit) { return edit.node == gone; });
  std::erase_if(sequence.nodes, is_gone);
  for (Edit& edit : sequence.edits) {
    if (!edit.added.empty() && is_gone(edit.added.back()) && edit.kind == EditKind::kInsert && edit.added.size() == 1) {
      edit.kind = EditKind::kRewire;
      edit.source = replacement;
    }
    if (std::erase_if(edit.added, is_gone) != 0 && edit.added.empty() && edit.kind == EditKind::kReplace)
      edit.kind = EditKind::kErase;
  }
  sequence.each_reference([&](NodeId& node) { node = node == gone ? replacement : node; });
}

void drop_edit(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) { erase_edit(sequence, place); }

void drop_with_users(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  std::set<NodeId> gone = {node_at(place)};
  const auto spread = [&](const Node& node) {
    if (std::ranges::any_of(node.call.reads, [&](NodeId read) { return gone.contains(read); })) gone.insert(node.id);
    return gone.contains(node.id);
  };
  std::erase_if(sequence.nodes, spread);
  std::erase_if(sequence.outputs, [&](NodeId output) { return gone.contains(output); });
  for (const Edit& edit : sequence.edits) {
    if (std::ranges::count_if(edit.added, spread) == 0 && !gone.contains(edit.node)) continue;
    for (const Node& node : edit.added) gone.insert(node.id);
  }
  erase_edits_if(sequence, [&](const Edit& edit) {
    return gone.contains(edit.node) || gone.contains(edit.source) ||
           (!edit.added.empty() && gone.contains(edit.added.front().id));
  });
}

template <bool to_first>
void bypass(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  const Call* call = call_of(sequence, node_at(place));
  if (call == nullptr || call->is_input()) return;
  NodeId replacement = to_first ? call->reads.front() : call->reads.back();
  if (const Call* tuple = call_of(sequence, replacement); call->is("getitem") && tuple != nullptr && !tuple->is_input())
    replacement = tuple->reads.front();
  substitute(sequence, node_at(place), replacement);
}

void make_input(const EditsCase& whole, EditSequence& sequence, std::size_t place) {
  const NodeId node = node_at(place);
  const auto state = std::ranges::find_if(whole.states, [&](const State& each) { return each.graph.has(node); });
  if (state == whole.states.end() || state->graph[node].is_input() || state->values[node].is_tuple) return;
  const NodeId input = static_cast<NodeId>(count_nodes(whole) + 1 + place);
  sequence.nodes.push_back({input, input_call(state->values[node].tensors.front(), whole.has_symbolic_input())});
  substitute(sequence, node, input);
}

void merge_round(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  sequence.edits[place].starts_round = false;
}

void drop_output(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  sequence.outputs.erase(sequence.outputs.begin() + place);
}

template <bool is_view>
void simplify_operation(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  Call* call = call_of(sequence, node_at(place));
  if (!call->is_input()) *call = make_call(is_view ? "alias" : "neg", {call->reads.front()});
}

constexpr std::size_t kMostParameters = 6;
std::size_t count_literals(const Case& whole) { return count_nodes(whole) * kMostParameters; }

void simplify_literal(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  Call& call = *call_of(sequence, node_at(place / kMostParameters));
  const std::size_t i = place % kMostParameters;
  if (i >= call.literals.size()) return;
  call.literals[i] = call.is_input() && i == 1   ? contiguous_strides(std::get<Dims>(call.literals[0]))
                     : call.is_input() && i == 0 ? call.literals[0]
                                                 : call.op->parameters[i].plain;
}

// Keeps the order of its strides.
void reshape_input(Call& input, const Dims& shape, const Dims& strides) {
  Dims order;
  for (std::size_t dim = shape.size(); dim-- > 0;) order.push_back(static_cast<std::int64_t>(dim));
  std::ranges::stable_sort(order, {}, [&](std::int64_t dim) { return strides[dim]; });
  input.literals[1] = strides_in_order(shape, order);
  input.literals[0] = shape;
}

// Dimension `place % kMostParameters` of an input goes, or it becomes 2 in all inputs that have that size.
template <bool drops>
void shrink_input(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t place) {
  Call& call = *call_of(sequence, node_at(place / kMostParameters));
  const std::size_t dim = place % kMostParameters;
  if (!call.is_input() || dim >= std::get<Dims>(call.literals[0]).size()) return;
  const std::int64_t size = std::get<Dims>(call.literals[0])[dim];
  for (Node& node : sequence.nodes) {
    if (!node.call.is_input() || (drops && &node.call != &call)) continue;
    Dims shape = std::get<Dims>(node.call.literals[0]);
    Dims strides = std::get<Dims>(node.call.literals[1]);
    if (drops) {
      shape.erase(dim);
      strides.erase(dim);
    } else {
      std::ranges::replace(shape, size, 2);
    }
    if (Literal(shape) != node.call.literals[0]) reshape_input(node.call, shape, strides);
  }
}

void keep_addresses_apart(const EditsCase& /*whole*/, EditSequence& sequence, std::size_t /*place*/) {
  sequence.reuses_addresses = false;
}

// make_case() gives every node its usual name.
void rename(const EditsCase& /*whole*/, EditSequence& /*sequence*/, std::size_t /*place*/) {}

template <void (*change)(const EditsCase&, EditSequence&, std::size_t)>
CasePtr at_each(const Case& any, std::size_t begin, std::size_t end) {
  const EditsCase& whole = EditsCase::of(any);
  EditSequence sequence = whole.sequence;
  for (std::size_t place = end; place-- > begin;) change(whole, sequence, place);
  return make_case(std::move(sequence));
}

// The graph starts with these edits made.
CasePtr start_after_edits(const Case& any, std::size_t begin, std::size_t end) {
  EditSequence sequence = EditsCase::of(any).sequence;
  EditApplier applier;
  for (const Node& node : sequence.nodes) applier.add(node);
  applier.set_outputs(sequence.outputs);
  for (std::size_t place = begin; place < end; ++place) {
    Edit edit = sequence.edits[place];
    if (edit.kind == EditKind::kUndo) edit.index -= begin;
    if (applier.apply(edit) != nullptr) return nullptr;
  }
  sequence.set_graph(applier.graph());
  for (std::size_t place = end; place-- > begin;) erase_edit(sequence, place);
  return make_case(std::move(sequence));
}

constexpr std::array<Reduction, 15> kReductions = {{
    {"drop edits", count_edits, at_each<drop_edit>},
    {"make edits beforehand", count_edits, start_after_edits},
    {"drop nodes with their users", count_nodes, at_each<drop_with_users>},
    {"turn nodes into inputs", count_nodes, at_each<make_input>},
    {"bypass nodes to their first operand", count_nodes, at_each<bypass<true>>},
    {"bypass nodes to their last operand", count_nodes, at_each<bypass<false>>},
    {"keep addresses apart", just_one, at_each<keep_addresses_apart>},
    {"merge rounds", count_edits, at_each<merge_round>},
    {"drop outputs", count_outputs, at_each<drop_output>},
    {"turn operations into neg", count_nodes, at_each<simplify_operation<false>>},
    {"turn operations into alias", count_nodes, at_each<simplify_operation<true>>},
    {"simplify literals", count_literals, at_each<simplify_literal>},
    {"drop dimensions", count_literals, at_each<shrink_input<true>>},
    {"shrink sizes", count_literals, at_each<shrink_input<false>>},
    {"rename", just_one, at_each<rename>},
}};

}  // namespace

std::span<const Reduction> reductions() { return kReductions; }

}  // namespace peakfuzz::metadata
