// The checks that compare a target with the native code: parity and query.
#include "src/suites/metadata/checks.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/metadata/comparison.h"

namespace peakfuzz::metadata {
namespace {

// PyTorch lays out symbolic tensors by other rules, and each propagation has its own symbols for unknown sizes.
bool is_comparable(const EditsCase& judged, const Value& native, std::string_view aspect) {
  if (native.tensors.front().data_source != 0) return aspect == "dtype" || aspect == "device";
  const bool is_layout = aspect == kStrides || aspect == kIdleStrides || aspect == kOffset || aspect == kStorage;
  return !aspect.empty() && !(is_layout && judged.has_symbolic_input());
}

std::vector<ParityEvidence::Layout> layouts(const Metadata& metadata, NodeId node,
                                            const IdVector<NodeId, std::string>& usual_names) {
  std::vector<ParityEvidence::Layout> tensors;
  for (const Tensor& tensor : metadata[node].tensors) {
    tensors.push_back({std::string(name_of(tensor.dtype)),
                       std::string(name_of(tensor.device)),
                       {tensor.shape.begin(), tensor.shape.end()},
                       {tensor.strides.begin(), tensor.strides.end()},
                       tensor.offset,
                       usual_names[metadata.holder(tensor).first]});
  }
  return tensors;
}

std::string answer_text(std::string_view method, std::int64_t figure) {
  return method == kFlops ? std::to_string(figure) : figure != 0 ? "true" : "false";
}

}  // namespace

std::optional<Failure> check_parity(const EditsCase& judged, const Answer& answer) {
  Failure failure = {.cause = {std::string(kPropagate), std::string(Check("parity").name())}, .hazard = true};
  if (answer.rounds.empty()) {
    failure.cause.symptom = "the target declines a graph that the native rules take";
    failure.headline = text("The target's full propagation declines the graph: {}", display(answer.declined));
    failure.evidence = make_evidence(ErrorEvidence{answer.declined});
    return failure;
  }
  const State& state = judged.states.back();
  const Metadata native(state.graph, state.values);
  const Metadata theirs(state.graph, answer.rounds.front().full);
  for (const NodeId node : state.graph.order()) {
    const std::string_view aspect = difference(native, theirs, node);
    if (node == kOutputNode || !is_comparable(judged, native[node], aspect)) continue;
    const auto names = judged.names();
    const auto usual_names = judged.sequence.usual_names();
    failure.cause.symptom = text("the metadata differs from the native one: {}", aspect);
    failure.cause.conditions = {std::string(state.graph[node].op->name)};
    failure.headline = text("The target has {} for {}, where the native rules give {}.", theirs.describe(node, names),
                            display(names[node]), native.describe(node, names));
    failure.evidence = make_evidence(ParityEvidence{names[node], usual_names[node], layouts(theirs, node, usual_names),
                                                    layouts(native, node, usual_names)});
    return failure;
  }
  return std::nullopt;
}

std::vector<Question> questions_for(std::string_view method, const TypedGraph& graph) {
  static const Operation* const kSin = find_operation("sin");
  static const Operation* const kRelu = find_operation("module_relu");
  std::vector<Question> questions;
  for (const NodeId node : graph.order()) {
    if (method != kMatches) {
      questions.push_back({node});
      continue;
    }
    // If the node reads a module, this asks about each module, paired with the node's function and with another.
    const Call& call = graph[node];
    const Operation* own = call.op->target.empty() ? kSin : call.op;
    const bool reads_module =
        std::ranges::any_of(call.reads, [&](NodeId read) { return graph[read].op->group == Group::kModule; });
    for (const Operation& module : reads_module ? operations() : std::span(kRelu, 1)) {
      if (module.style != Style::kModule) continue;
      questions.push_back({node, {&module, own}});
      if (reads_module && own != kSin) questions.push_back({node, {&module, kSin}});
    }
  }
  return questions;
}

std::optional<Failure> check_query(const EditsCase& judged, const Request& request, const Answer& answer,
                                   const Lowering& lowering) {
  const State& state = request.states.front();
  for (std::size_t i = 0; i < request.questions.size(); ++i) {
    const Question& question = request.questions[i];
    const std::int64_t expected = answer_natively(request.method, state.graph, state.values, question, lowering);
    const std::int64_t given = answer.figures[i];
    if (given == expected) continue;
    const std::string name = judged.names()[question.node];
    const Pattern pattern = question.pattern;
    Failure failure = {
        {std::string(request.method), std::string(Check("query").name()),
         text("the answer differs from the native one: {}", request.method != kFlops
                                                                ? answer_text(request.method, given)
                                                            : given > expected ? "too high"
                                                                               : "too low")},
        text("{} gives {} for {}{}, where the native query gives {}.", request.method,
             answer_text(request.method, given), display(name),
             pattern.module == nullptr
                 ? ""
                 : text(" and the pattern ({}, {})", pattern.module->target, pattern.function->target),
             answer_text(request.method, expected)),
        make_evidence(QueryEvidence{name, question_json(question, judged.sequence.usual_names()), given, expected})};
    if (request.method == kFlops) failure.cause.conditions = {std::string(state.graph[question.node].op->name)};
    return failure;
  }
  return std::nullopt;
}

}  // namespace peakfuzz::metadata
