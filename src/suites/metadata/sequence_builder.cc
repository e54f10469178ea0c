#include "src/suites/metadata/sequence_builder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "src/suites/metadata/case.h"
#include "src/suites/metadata/proposals.h"

namespace peakfuzz::metadata {
namespace {

constexpr int kAttempts = 12;

}  // namespace

SequenceBuilder::SequenceBuilder(Random& random, Mix mix, const EditSequence& start)
    : random_(random), mix_(std::move(mix)) {
  start.each_node([&](const Node& node) { next_id_ = std::max(next_id_, static_cast<std::uint32_t>(node.id) + 1); });
  sequence_ = {start.nodes, start.outputs, {}, start.reuses_addresses};
  for (const Node& node : start.nodes)
    applier_.add(node, node.call.is_input() ? applier_.graph().order().front() : kOutputNode);
  applier_.set_outputs(start.outputs);
  propagate(applier_.graph(), values_);
  operation_count_ = sequence_.operation_count();
}

// Its value is not known if the call is not valid.
NodeId SequenceBuilder::new_node(const Call& call, std::vector<Node>& into) {
  const NodeId id{next_id_++};
  values_.resize(next_id_);
  values_[id] = infer(id, call, values_).value;
  into.push_back({id, call});
  return id;
}

NodeId SequenceBuilder::new_input(const Tensor& tensor) {
  return new_node(input_call(tensor, mix_.symbolic && random_.percent(80)), proposed_inputs_);
}

// No edit changes an input, so a new one can be added to the starting graph at any time.
void SequenceBuilder::commit_inputs() {
  for (Node& input : proposed_inputs_) {
    applier_.add(input, applier_.graph().order().front());
    sequence_.nodes.push_back(std::move(input));
  }
  proposed_inputs_.clear();
}

void SequenceBuilder::append(const Node& node) {
  applier_.add(node);
  sequence_.nodes.push_back(node);
  std::erase_if(unread_, [&](NodeId unread) { return std::ranges::contains(node.call.reads, unread); });
  if (!values_[node.id].is_tuple) unread_.push_back(node.id);
  ++operation_count_;
}

// Recent nodes are likelier. That makes chains, along which a change must be propagated.
std::optional<NodeId> SequenceBuilder::pick_tensor(NodeId before) {
  const std::size_t count = applier_.graph().position(before);
  if (count == 0) return std::nullopt;
  const std::size_t back =
      random_.percent(50) ? random_.skewed(0, std::min<std::size_t>(count - 1, 2)) : random_.below(count);
  const NodeId node = applier_.graph().order()[count - 1 - back];
  return values_[node].is_tuple ? std::nullopt : std::optional(node);
}

// Nodes whose last one gives a tensor. None if the draw is not valid.
std::vector<Node> SequenceBuilder::propose(const Operation& op, NodeId first, NodeId before) {
  if (values_[first].is_tuple) return {};
  const bool invents_partners = random_.percent(40);
  const std::size_t inputs_before = proposed_inputs_.size();
  const std::uint32_t first_id = next_id_;
  Call call = {&op, {first}};
  for (const Parameter& parameter : op.parameters)
    call.literals.push_back(random_literal(random_, parameter, values_[first]));
  for (const std::size_t count = random_.skewed(op.least_reads, op.most_reads); call.reads.size() < count;) {
    const std::optional<NodeId> known = invents_partners ? std::nullopt : pick_tensor(before);
    const NodeId partner = known ? *known : new_input(random_partner(random_, call, values_));
    if (!values_[partner].known()) break;
    call.reads.push_back(partner);
  }
  if (op.group == Group::kPointwise && call.reads.size() == 2 && random_.percent(50))
    std::swap(call.reads[0], call.reads[1]);
  std::vector<Node> nodes;
  const NodeId made = new_node(call, nodes);
  if (!values_[made].known() ||
      !std::ranges::all_of(proposed_inputs_, [&](const Node& input) { return values_[input.id].known(); })) {
    proposed_inputs_.resize(inputs_before);
    next_id_ = first_id;
    return {};
  }
  if (values_[made].is_tuple)
    new_node(make_call("getitem", {made}, {random_literal(random_, {}, values_[made])}), nodes);
  return nodes;
}

void SequenceBuilder::grow(std::size_t room) {
  // The operation stays while its operands are drawn again. Otherwise, operations with strict rules would be rare.
  const Operation* op = random_.pick(mix_.operations);
  for (int attempt = 0;; ++attempt) {
    if (attempt % kAttempts == kAttempts - 1)
      op = attempt < 4 * kAttempts ? random_.pick(mix_.operations) : find_operation("alias");
    proposed_inputs_.clear();
    std::optional<NodeId> first =
        attempt % kAttempts < kAttempts / 2 && random_.percent(95) ? pick_tensor(kOutputNode) : std::nullopt;
    if (!first) {
      Tensor tensor = random_tensor(random_, wanted_rank(*op));
      if (op->name == "where") tensor.dtype = Dtype::kBool;
      first = new_input(tensor);
    }
    const std::vector<Node> nodes = propose(*op, *first, kOutputNode);
    if (nodes.empty() || nodes.size() > room) continue;
    commit_inputs();
    for (const Node& node : nodes) append(node);
    if (nodes.size() == 2 && room > 2 && random_.percent(40)) {
      std::vector<Node> sibling;
      new_node(make_call("getitem", {nodes[0].id}, {random_literal(random_, {}, values_[nodes[0].id])}), sibling);
      append(sibling.front());
    }
    return;
  }
}

void SequenceBuilder::close(std::size_t room) {
  for (NodeId unread : std::vector(unread_)) {
    if (mix_.fixed_outputs && room == 0) break;
    if (mix_.fixed_outputs) {
      std::vector<Node> sum;
      unread = new_node(make_call("sum", {unread}, {Dims(), false, Dtype::kFloat32}), sum);
      append(sum.front());
      --room;
    }
    sequence_.outputs.push_back(unread);
  }
  unread_.clear();
  applier_.set_outputs(sequence_.outputs);
}

// Nodes that keep the operand's shape.
std::vector<Node> SequenceBuilder::relayout(Change change, NodeId operand) {
  std::vector<Node> nodes;
  const auto add = [&](std::string_view name, std::vector<Literal> literals) {
    operand = new_node(make_call(name, {operand}, std::move(literals)), nodes);
  };
  const auto add_any = [&](std::string_view name) {
    add(name, {random_literal(random_, find_operation(name)->parameters.front(), values_[operand])});
  };
  if (change == Change::kDtype) {
    add_any(random_.percent(85) ? "cast" : "to_device");
  } else if (change == Change::kAlias) {
    add(random_.percent(50) ? "alias" : "clone", {});
  } else if (random_.percent(60)) {
    add_any("clone");
  } else {
    const std::vector<Literal> ends = {std::int64_t{0}, std::int64_t{-1}};
    add("transpose", ends);
    add("clone", {Format::kContiguous});
    add("transpose", ends);
  }
  return nodes;
}

std::optional<Edit> SequenceBuilder::draft_literal(NodeId node, std::size_t parameter) {
  const Call& call = applier_.graph()[node];
  if (parameter >= call.literals.size()) return std::nullopt;
  const Parameter& changed = call.op->parameters[parameter];
  const Literal value = random_.percent(50) ? nearby_literal(random_, changed, call.literals[parameter])
                                            : random_literal(random_, changed, values_[call.reads.front()]);
  if (value == call.literals[parameter]) return std::nullopt;
  return Edit{.kind = EditKind::kLiteral, .node = node, .index = parameter, .value = value};
}

std::optional<Edit> SequenceBuilder::draft(Change change) {
  const std::size_t edits = sequence_.edits.size();
  if (change == Change::kUndo)
    return edits == 0 ? std::nullopt
                      : std::optional(Edit{.kind = EditKind::kUndo, .index = edits - random_.skewed(1, edits)});
  const TypedGraph& graph = applier_.graph();
  const std::size_t inputs = sequence_.nodes.size() - std::ranges::count_if(sequence_.nodes, [](const Node& node) {
                               return !node.call.is_input();
                             });
  if (graph.order().size() == inputs + 1) return std::nullopt;
  const NodeId node = graph.order()[random_.between(inputs, graph.order().size() - 2)];
  const Call& call = graph[node];
  Edit edit = {.kind = EditKind::kInsert, .node = node, .index = random_.below(call.reads.size())};
  const NodeId operand = call.reads[edit.index];
  switch (change) {
    case Change::kInsert:
    case Change::kReplace:
      if (change == Change::kReplace) edit = {.kind = EditKind::kReplace, .node = node};
      edit.added = propose(*random_.pick(mix_.operations), operand, node);
      return edit;
    case Change::kErase:
      return Edit{.kind = EditKind::kErase, .node = node};
    case Change::kRetarget: {
      std::vector<const Operation*> others;
      for (const Operation& op : operations()) {
        const bool in_mix = op.group != Group::kDataDependent || std::ranges::contains(mix_.operations, &op);
        if (&op != call.op && op.is_called_like(*call.op) && in_mix) others.push_back(&op);
      }
      if (others.empty()) return std::nullopt;
      return Edit{.kind = EditKind::kRetarget, .node = node, .op = random_.pick(others)};
    }
    case Change::kRewire:
      edit.kind = EditKind::kRewire;
      edit.source = pick_tensor(node).value_or(operand);
      return edit.source == operand ? std::nullopt : std::optional(edit);
    case Change::kLiteral:
      return draft_literal(node, random_.below(call.literals.size()));
    default:
      if (change == Change::kDtype && (call.is("cast") || call.is("sum")) && random_.percent(50))
        return draft_literal(node, call.literals.size() - 1);
      edit.added = relayout(change, operand);
      return edit;
  }
}

bool SequenceBuilder::add_edit(std::size_t room, bool starts_round) {
  Change change = random_.pick(mix_.changes);
  for (int tries = 1; tries <= 3 * kAttempts; ++tries) {
    if (tries % (kAttempts / 2) == 0) change = random_.pick(mix_.changes);
    proposed_inputs_.clear();
    std::optional<Edit> edit = draft(change);
    if (!edit || edit->added.size() > room) continue;
    edit->starts_round = starts_round;
    commit_inputs();
    if (attempt(std::move(*edit))) return true;
  }
  return false;
}

bool SequenceBuilder::attempt(Edit edit) {
  const TypedGraph& graph = applier_.graph();
  const std::vector<Tensor> before = mix_.fixed_outputs ? boundary(graph, values_) : std::vector<Tensor>();
  if (applier_.apply(edit) != nullptr) return false;
  if (propagate(graph, scratch_) || (mix_.fixed_outputs && boundary(graph, scratch_) != before)) {
    applier_.retract();
    return false;
  }
  std::swap(values_, scratch_);
  operation_count_ += edit.added.size();
  sequence_.edits.push_back(std::move(edit));
  return true;
}

void SequenceBuilder::replay(const std::vector<Edit>& edits) {
  std::map<std::size_t, std::size_t> numbers;  // Of those that were made.
  for (std::size_t i = 0; i < edits.size(); ++i) {
    Edit edit = edits[i];
    if (edit.kind == EditKind::kUndo) edit.index = numbers.contains(edit.index) ? numbers[edit.index] : SIZE_MAX;
    if (attempt(std::move(edit))) numbers[i] = sequence_.edits.size() - 1;
  }
}

void SequenceBuilder::make_edits_permanent() {
  const TypedGraph graph = applier_.graph();
  sequence_.set_graph(graph);
  sequence_.edits.clear();
  applier_ = {};
  for (const Node& node : sequence_.nodes) applier_.add(node);
  applier_.set_outputs(sequence_.outputs);
  operation_count_ = sequence_.operation_count();
}

}  // namespace peakfuzz::metadata
