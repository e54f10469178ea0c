#include "src/suites/metadata/judge.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/features.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/checks.h"
#include "src/suites/metadata/comparison.h"

namespace peakfuzz::metadata {
namespace {

struct Counts {
  CheckCounts checks;
  decltype(Tally::counts) sections;
};

constexpr const char* kOutsidePromise = "outside the promise";

std::string graph_table(const State& state, const IdVector<NodeId, std::string>& names) {
  const Metadata metadata(state.graph, state.values);
  std::vector<std::vector<std::string>> rows;
  for (const NodeId node : state.graph.order())
    rows.push_back(
        {call_text(node, state.graph[node], names), node == kOutputNode ? "" : metadata.describe(node, names)});
  return table(rows);
}

std::string update_details(const EditsCase& failing, const Failure& failure) {
  const auto names = failing.names();
  const std::size_t rounds =
      evidence_as<RoundEvidence>(failure).value_or(RoundEvidence{failing.states.size() - 1}).round;
  std::string out = "The graph, with its metadata:\n" + graph_table(failing.states.front(), names);
  for (std::size_t round = 1; round <= rounds; ++round) {
    out += text("\nRound {}{}:\n", round,
                failing.sequence.reuses_addresses ? ", in which new arguments get the addresses of the old" : "");
    for (const Step& step : failing.states[round].steps) {
      if (step.before.op != nullptr) out += text("  - {}\n", call_text(step.node, step.before, names));
      if (step.after.op != nullptr) out += text("  + {}\n", call_text(step.node, step.after, names));
    }
  }
  const auto evidence = evidence_as<StaleEvidence>(failure);
  if (!evidence) return out;
  std::vector<std::vector<std::string>> rows = {{"node", "recomputed", "kept by the updater", "full propagation"}};
  for (const auto& [node, kept, full, recomputed] : evidence->stale)
    rows.push_back({display(node), !recomputed ? "?" : *recomputed ? "yes" : "no", kept, full});
  out += "\nStale after the update:\n" + table(rows);
  if (evidence->recomputed)
    out += text("\nThe update recomputed {}, and had to recompute {}.\n", counted(*evidence->recomputed, "node"),
                evidence->needed);
  return out;
}

// What each needed node is, what about it was edited, and what became of its value.
void add_features(const EditsCase& judged, std::size_t round, const std::vector<NodeId>& needed,
                  std::vector<std::uint32_t>& features) {
  const State& last = judged.states[round - 1];
  const State& now = judged.states[round];
  const auto add = [&](std::initializer_list<std::uint64_t> parts) { features.push_back(feature_of(parts)); };
  for (const NodeId node : needed) {
    const Call& call = now.graph[node];
    if (!last.graph.has(node)) continue;
    const Call& old = last.graph[node];
    const Tensor& a = last.values[node].tensors.back();
    const Tensor& b = now.values[node].tensors.back();
    std::uint64_t changed = 0;
    for (const bool same : {a.shape == b.shape, a.strides == b.strides, a.offset == b.offset, a.dtype == b.dtype,
                            a.device == b.device, a.storage == b.storage})
      changed = 2 * changed + (same ? 0 : 1);
    const std::uint64_t literal = std::ranges::mismatch(call.literals, old.literals).in1 - call.literals.begin();
    add({stable_hash(call.op->name), call.op == old.op ? 0U : 1U, call.reads == old.reads ? 0U : 1U, literal,
         changed == 0 ? 0U : 1U});
    add({index_of(call.op->group), changed});
  }
}

// Those of the target's methods that --method names, or all of them. Throws InputError for one that it lacks.
std::vector<std::string> chosen_methods(const std::vector<std::string>& asked, const std::vector<std::string>& offered,
                                        std::string_view target) {
  std::vector<std::string> chosen;
  for (const std::string& method : asked.empty() ? offered : asked) {
    if (!std::ranges::contains(offered, method))
      throw InputError(
          text("no method is named {}; in this suite, {} has {}", quoted(method), target, join(offered, ", ")));
    if (!std::ranges::contains(chosen, method)) chosen.push_back(method);
  }
  return chosen;
}

class MetadataJudge final : public Judge {
 public:
  MetadataJudge(std::unique_ptr<Target> target, const std::vector<std::string>& methods)
      : target_(std::move(target)),
        offered_(target_->capabilities()),
        methods_(chosen_methods(methods, offered_.methods, target_->name())) {
    for (const std::string& method : methods) {
      if (std::ranges::contains(offered_.references, method))
        gaps_.push_back({text("the answers of {}", method), "the native one is what other targets are compared with"});
    }
  }

  std::vector<Failure> judge(const Case& any, const Query& query) override {
    const EditsCase& judged = EditsCase::of(any);
    Counts uncounted;
    Counts& counts = query.focus == nullptr ? counts_ : uncounted;
    std::vector<Request> requests;
    for (const std::string& method :
         query.focus == nullptr ? std::span(methods_) : std::span(&query.focus->method, 1)) {
      if (!std::ranges::contains(offered_.methods, method)) continue;
      Request request = request_for(judged, method);
      request.cover = query.features != nullptr;
      if (method == kUpdate) pass_over(counts, kOutsidePromise, judged.states.size() - request.states.size());
      if (method != kUpdate || request.states.size() > 1) requests.push_back(std::move(request));
    }
    std::vector<Answer> answers(requests.size());
    target_->run(requests, answers, query.impatient);

    std::vector<Failure> failures;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (answers[i].error && answers[i].error->type == TargetError::Type::kNotRun) continue;
      const std::string method(requests[i].method);
      ++counts.sections["methods"][method];
      counts.checks.count("crash");
      if (query.features != nullptr)
        query.features->insert(query.features->end(), answers[i].covered.begin(), answers[i].covered.end());
      if (std::optional<Failure> failure = check(judged, requests[i], answers[i], query, counts)) {
        failure->cause.add_conditions(conditions_of(judged, method));
        failures.push_back(std::move(*failure));
      } else if (query.outcomes != nullptr) {
        query.outcomes->push_back({method, outcome(judged, requests[i], answers[i])});
      }
    }
    return failures;
  }

  Explanation explain(const Case& any, const Failure& failure) override {
    const EditsCase& failing = EditsCase::of(any);
    Explanation explanation;
    if (std::string script =
            target_->repro(request_for(failing, failure.cause.method), failure.cause.check, failure.evidence);
        !script.empty())
      explanation.files.push_back({"repro.py", std::move(script)});
    explanation.details = failure.cause.method == kUpdate ? update_details(failing, failure)
                                                          : "The graph, with its native metadata:\n" +
                                                                graph_table(failing.states.back(), failing.names());
    if (const auto raised = evidence_as<ErrorEvidence>(failure)) explanation.details += text("\n{}\n", raised->error);
    return explanation;
  }

  Fixes* fixes() override { return target_->fixes(); }
  std::string target_name() const override { return target_->name(); }
  std::string target_digest() const override { return target_->digest(); }
  std::vector<std::string> methods() const override { return methods_; }

  Tally tally(bool with_coverage) override {
    Tally tally = target_->tally(with_coverage);
    tally.add({.not_tested = gaps_, .counts = counts_.sections});
    tally.add({.counts = {{"checks", counts_.checks.by_name()}}});
    const bool ran = !counts_.sections.empty() && std::ranges::contains(methods_, kUpdate);
    if (ran && counts_.checks["stale-metadata"] == 0)
      tally.not_tested.push_back({std::string(Check("stale-metadata").name()),
                                  "no case had a round of edits that the updater promises to follow, and finished it"});
    return tally;
  }

 private:
  static void pass_over(Counts& counts, const char* why, std::size_t rounds) {
    if (rounds != 0) counts.sections["unjudged_rounds"][why] += rounds;
  }

  bool is_promised(const State& start, const Values& start_values, const State& state, const Values& values) const {
    const auto is_function = [&](NodeId node) { return state.graph[node].op->group != Group::kModule; };
    return (!offered_.functions_only || std::ranges::all_of(state.graph.order(), is_function)) &&
           (!offered_.fixed_outputs || boundary(state.graph, values) == boundary(start.graph, start_values));
  }

  Request request_for(const EditsCase& judged, std::string_view method) const {
    const std::span states(judged.states);
    if (method == kPropagate) return {method, &judged.sequence, states.last(1)};
    if (method != kUpdate)
      return {method, &judged.sequence, states.last(1), questions_for(method, states.back().graph)};
    const auto outside = std::ranges::find_if_not(
        states, [&](const State& state) { return is_promised(states[0], states[0].values, state, state.values); });
    return {method, &judged.sequence, states.first(std::max<std::size_t>(1, outside - states.begin()))};
  }

  std::optional<Failure> check(const EditsCase& judged, const Request& request, const Answer& answer,
                               const Query& query, Counts& counts) const {
    if (answer.error) return failure_of(*answer.error, request.method);
    if (request.method == kUpdate) return check_rounds(judged, answer, query, counts);
    if (std::ranges::contains(offered_.references, request.method)) return std::nullopt;
    // Whether PyTorch can trace a graph on symbols is not something that the native rules know.
    const bool has_symbols = judged.has_symbolic_input() || judged.has(Group::kDataDependent);
    if (!answer.declined.empty() && (has_symbols || request.method != kPropagate)) return std::nullopt;
    counts.checks.count(request.method == kPropagate ? Check("parity") : Check("query"));
    return request.method == kPropagate ? check_parity(judged, answer)
                                        : check_query(judged, request, answer, offered_.lowering);
  }

  std::optional<Failure> check_rounds(const EditsCase& judged, const Answer& answer, const Query& query,
                                      Counts& counts) const {
    for (std::size_t round = 1; round < answer.rounds.size(); ++round) {
      const Round& update = answer.rounds[round];
      const Values& start = answer.rounds.front().full;
      // The native rules may disagree with the target about the outputs, and then the target's own metadata decides.
      if (!start.empty() && !update.full.empty() &&
          !is_promised(judged.states.front(), start, judged.states[round], update.full)) {
        pass_over(counts, kOutsidePromise, answer.rounds.size() - round);
        break;
      }
      counts.checks.count("stale-metadata");
      const std::vector<NodeId> needed = needed_nodes(judged, round);
      if (query.features != nullptr) add_features(judged, round, needed, *query.features);
      if (std::optional<Failure> failure = check_update(judged, round, update)) return failure;
      if (!update.recomputed) continue;
      counts.sections["updated_nodes"]["all"] += judged.states[round].graph.order().size() - 1;
      counts.sections["updated_nodes"]["recomputed"] += update.recomputed->size();
      counts.sections["updated_nodes"]["needed"] += needed.size();
    }
    pass_over(counts, "declined by full propagation", answer.declined.empty() ? 0 : 1);
    return std::nullopt;
  }

  // Only the recomputed nodes can differ between targets, because everything else in an answer has passed a check.
  static std::string outcome(const EditsCase& judged, const Request& request, const Answer& answer) {
    if (request.method != kUpdate) return "the native answer";
    const auto names = judged.names();
    Json rounds = Json::array();
    for (const Round& round : std::span(answer.rounds).subspan(std::min<std::size_t>(1, answer.rounds.size()))) {
      Json recomputed = Json::array();
      for (const NodeId node : round.recomputed.value_or(std::vector<NodeId>())) recomputed.push(names[node]);
      rounds.push(std::move(recomputed));
    }
    return "the rounds recompute " + rounds.line();
  }

  std::unique_ptr<Target> target_;
  const Capabilities& offered_;
  std::vector<std::string> methods_;
  std::vector<NotTested> gaps_;
  Counts counts_;
};

}  // namespace

std::unique_ptr<Judge> make_judge(std::unique_ptr<Target> target, const std::vector<std::string>& methods) {
  return std::make_unique<MetadataJudge>(std::move(target), methods);
}

}  // namespace peakfuzz::metadata
