// stale-metadata. The first stale node is the one to blame, since all that it reads is right. Its symptom says which of
// the updater's three decisions went wrong: that the node is unchanged, that nothing reaches it, or that its new value
// is the old one.
#include <algorithm>
#include <utility>

#include "src/base/text.h"
#include "src/suites/metadata/checks.h"
#include "src/suites/metadata/comparison.h"

namespace peakfuzz::metadata {
namespace {

constexpr std::string_view kEditMissed = "an edited node is not recomputed";
constexpr const char* kReusedAddresses = "reused addresses";
constexpr const char* kEarlierCall = "call of an earlier round";
constexpr const char* kEqualLiteral = "equal literal of another type";
constexpr const char* kEqualHash = "literal with an equal hash";

bool is_new(const EditsCase& judged, std::size_t round, NodeId node) {
  return !judged.states[round - 1].graph.has(node);
}

bool is_edited(const EditsCase& judged, std::size_t round, NodeId node) {
  return is_new(judged, round, node) || judged.states[round - 1].graph[node] != judged.states[round].graph[node];
}

// The numbers in a literal. With `hashed`, -1 becomes -2, because Python hashes the two alike.
std::vector<double> as_numbers(const Literal& literal, bool hashed) {
  std::vector<double> numbers;
  if (const auto* flag = std::get_if<bool>(&literal)) numbers = {*flag ? 1.0 : 0.0};
  if (const auto* number = std::get_if<std::int64_t>(&literal)) numbers = {static_cast<double>(*number)};
  if (const auto* real = std::get_if<double>(&literal)) numbers = {*real};
  if (const auto* dims = std::get_if<Dims>(&literal)) numbers.assign(dims->begin(), dims->end());
  if (hashed) std::ranges::replace(numbers, -1.0, -2.0);
  return numbers;
}

std::vector<std::string> edit_conditions(const EditsCase& judged, std::size_t round, NodeId node) {
  const Call& last = judged.states[round - 1].graph[node];
  const Call& now = judged.states[round].graph[node];
  std::vector<std::string> found;
  if (last.op != now.op) found.emplace_back("another operation");
  if (last.reads != now.reads) found.emplace_back("another operand");
  for (std::size_t i = 0; i < now.literals.size(); ++i) {
    if (last.literals[i] == now.literals[i]) continue;
    const auto alike = [&](bool hashed) {
      const std::vector<double> numbers = as_numbers(now.literals[i], hashed);
      return !numbers.empty() && numbers == as_numbers(last.literals[i], hashed);
    };
    found.emplace_back(alike(false)                    ? kEqualLiteral
                       : alike(true)                   ? kEqualHash
                       : now.op->parameters[i].keyword ? "another keyword argument"
                                                       : "another literal");
  }
  for (const State& state : std::span(judged.states).first(round - 1)) {
    if (state.graph.has(node) && state.graph[node] == now) found.emplace_back(kEarlierCall);
  }
  return found;
}

class UpdateCheck {
 public:
  UpdateCheck(const EditsCase& judged, std::size_t round, const Round& answer, bool elsewhere)
      : judged_(judged),
        round_(round),
        answer_(answer),
        graph_(judged.states[round].graph),
        kept_(graph_, elsewhere ? answer.other_kept : answer.kept),
        full_(graph_, elsewhere             ? answer.other_full
                      : answer.full.empty() ? judged.states[round].values
                                            : answer.full),
        sizes_(elsewhere ? answer.other_sizes : "") {}

  std::optional<Failure> run() const {
    for (const NodeId node : graph_.order()) {
      // An update that raised never finished its last node, or came to any later one.
      if (answer_.raised && (!answer_.recomputed || answer_.recomputed->empty() || node == answer_.recomputed->back()))
        break;
      if (const std::string_view aspect = difference(kept_, full_, node); !aspect.empty())
        return failure(node, aspect == kIdleStrides ? kStrides : aspect);
    }
    return std::nullopt;
  }

 private:
  bool recomputed(NodeId node) const { return answer_.recomputed && std::ranges::contains(*answer_.recomputed, node); }

  // A node that wrongly keeps its storage may look right itself, and make a later one look wrong.
  NodeId culprit(NodeId stale, std::string_view aspect) const {
    if (aspect != kStorage || !answer_.recomputed || is_edited(judged_, round_, stale)) return stale;
    for (const NodeId node : std::span(graph_.order()).first(graph_.position(stale))) {
      if (is_edited(judged_, round_, node) && !recomputed(node)) return node;
    }
    return stale;
  }

  Cause cause(NodeId node, std::string_view aspect) const {
    Cause cause = {std::string(kUpdate), std::string(Check("stale-metadata").name())};
    if (!answer_.recomputed) {
      cause.symptom = text("the metadata is stale: {}", aspect);
    } else if (recomputed(node)) {
      cause.symptom = text("a recomputed value is dropped: {}", aspect);
    } else if (is_new(judged_, round_, node)) {
      cause.symptom = "a new node is not computed";
    } else if (is_edited(judged_, round_, node)) {
      cause.symptom = kEditMissed;
      cause.add_conditions(edit_conditions(judged_, round_, node));
    } else if (std::ranges::contains(needed_nodes(judged_, round_), node)) {
      cause.symptom = "a user of a changed node is not recomputed";
    } else {
      cause.symptom = text("a node that no change reaches goes stale: {}", aspect);
    }
    // All that sets a getitem's own value apart from any other tensor is that a tuple holds its storage too.
    const bool rests_on_tuple = graph_[node].is("getitem") && (aspect == kStorage || !recomputed(node));
    if (cause.symptom != kEditMissed && (full_[node].is_tuple || rests_on_tuple))
      cause.add_conditions({"several results"});
    if (round_ > 1) cause.add_conditions({"later round"});
    return cause;
  }

  Failure failure(NodeId stale, std::string_view aspect) const {
    constexpr std::size_t kMostListed = 20;
    const auto names = judged_.names();
    StaleEvidence evidence = {.node = names[stale],
                              .fx_node = judged_.sequence.usual_names()[stale],
                              .aspect = std::string(aspect),
                              .needed = needed_nodes(judged_, round_).size()};
    if (answer_.recomputed) evidence.recomputed = answer_.recomputed->size();
    for (const NodeId node : graph_.order()) {
      if (evidence.stale.size() == kMostListed || difference(kept_, full_, node).empty()) continue;
      evidence.stale.push_back({names[node], kept_.describe(node, names), full_.describe(node, names)});
      if (answer_.recomputed) evidence.stale.back().recomputed = recomputed(node);
    }
    return {cause(culprit(stale, aspect), aspect),
            text("After round {}, the updater has {} for {}, but full propagation gives {}{}.", round_,
                 kept_.describe(stale, names), display(names[stale]), full_.describe(stale, names),
                 sizes_.empty() ? "" : text(", once the input size {}", sizes_)),
            make_evidence(RoundEvidence{round_}, std::move(evidence))};
  }

  const EditsCase& judged_;
  std::size_t round_;
  const Round& answer_;
  const TypedGraph& graph_;
  Metadata kept_;
  Metadata full_;
  std::string sizes_;
};

}  // namespace

std::vector<NodeId> needed_nodes(const EditsCase& judged, std::size_t round) {
  const State& last = judged.states[round - 1];
  const State& now = judged.states[round];
  const auto changed = [&](NodeId read) { return !last.graph.has(read) || last.values[read] != now.values[read]; };
  std::vector<NodeId> needed;
  for (const NodeId node : now.graph.order()) {
    if (node != kOutputNode && (is_edited(judged, round, node) || std::ranges::any_of(now.graph[node].reads, changed)))
      needed.push_back(node);
  }
  return needed;
}

std::optional<Failure> check_update(const EditsCase& judged, std::size_t round, const Round& answer) {
  std::optional<Failure> failure = UpdateCheck(judged, round, answer, false).run();
  if (!failure && !answer.other_full.empty()) failure = UpdateCheck(judged, round, answer, true).run();
  if (failure || !answer.raised) return failure;
  failure = failure_of(*answer.raised, kUpdate);
  add_evidence(failure->evidence, RoundEvidence{round});
  return failure;
}

std::vector<std::string> conditions_of(const EditsCase& judged, std::string_view method) {
  std::vector<std::string> found;
  if (judged.has_symbolic_input()) found.emplace_back("symbolic sizes");
  if (judged.has(Group::kDataDependent)) found.emplace_back("sizes that depend on data");
  if (judged.sequence.reuses_addresses && method == kUpdate) found.emplace_back(kReusedAddresses);
  return found;
}

// If a condition explains why the updater missed an edit, only that condition is kept.
Cause canonical_cause(Cause minimized) {
  if (minimized.symptom != kEditMissed) return minimized;
  for (const char* reason : {kReusedAddresses, kEqualLiteral, kEqualHash, kEarlierCall}) {
    if (std::ranges::contains(minimized.conditions, reason)) minimized.conditions = {reason};
  }
  return minimized;
}

}  // namespace peakfuzz::metadata
