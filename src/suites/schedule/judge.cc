#include "src/suites/schedule/judge.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/check_context.h"
#include "src/suites/schedule/cost.h"
#include "src/suites/schedule/details.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/method_checker.h"
#include "src/suites/schedule/move_history.h"
#include "src/suites/schedule/pipeline.h"
#include "src/suites/schedule/rank_figures.h"
#include "src/suites/schedule/ranks.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {
namespace {

// A campaign runs each costly check on one case in this many, unless a flag asks for it.
constexpr std::uint64_t kCasesPerStockPipeline = 16;
constexpr std::uint64_t kCasesPerSampledMethod = 24;
constexpr std::uint64_t kCasesPerCostProbe = 2048;

bool is_pipeline(std::string_view method) { return method.contains('+'); }

class ScheduleJudge final : public Judge {
 public:
  ScheduleJudge(std::unique_ptr<Target> target, const JudgeOptions& options)
      : target_(std::move(target)),
        pinned_(options.pinned),
        checker_(*target_, pinned_),
        plain_run_(options.methods.empty()),
        ranks_(options.ranks),
        cost_(options.cost),
        is_slow_(options.target_is_slow) {
    const Capabilities& offered = target_->capabilities();
    if (plain_run_) {
      if (offered.estimates) singles_.emplace_back(kEstimateMethod);
      for (const MethodInfo& method : offered.methods) singles_.push_back(method.name);
      pipelines_ = stock_pipelines(offered);
    }
    for (const std::string& method : options.methods) select(method);
    sort_out_methods();
    if (cost_ && !offered.counts_work) gaps_.push_back({"cost", text("{} does not count its steps", target_->name())});
    if (singles_.empty() && pipelines_.empty()) {
      throw HarnessError(text("nothing to test: {} has no {}", target_->name(), gaps_.front().what));
    }
    for (const Setting setting : all_settings()) {
      if (!pinned_.has(setting) || !offered.fixed.has(setting)) continue;
      gaps_.push_back(
          {std::string(info(setting).name), text("{} has no such setting, so --set has no effect", target_->name())});
    }
  }

  std::vector<Failure> judge(const Case& any, const Query& query) override {
    const ScheduleCase& judged = ScheduleCase::of(any);
    std::vector<Failure> failures;
    query.focus != nullptr ? judge_focus(judged, query, failures) : judge_all(judged, query, failures);
    return failures;
  }

  Explanation explain(const Case& any, const Failure& failure) override {
    const ScheduleCase& failing = ScheduleCase::of(any);
    const Settings settings = failing.settings.overridden_by(pinned_);
    Explanation explanation = {.facts = Json::object({{"settings", settings.json()}})};
    const std::optional<Graph> given = graph_given(failing, failure);
    Request request = {
        .graph = given ? &*given : &failing.graph, .settings = &settings, .method = failure.cause.method};
    const Json for_script = evidence_for_script(failing, failure, settings);
    if (std::string script = target_->repro(request, failure.cause.check, for_script); !script.empty()) {
      explanation.files.push_back({"repro.py", std::move(script)});
    }
    Answer answer;
    if (failure.cause.check == Check("drift") && !interrupted()) {
      request.explain = true;
      answer = target_->ask(request);
    }
    ReportEvidence more = {answer.debug_check_notices, move_history(*target_, request, failure)};
    if (failure.cause.check == Check("rank-divergence") && !interrupted()) {
      Counts uncounted;
      std::vector<Failure> unreported;
      CheckContext aside = context({}, uncounted, unreported);
      more.prevented_by = preventing_settings(aside, failing, failure);
    }
    add_evidence(explanation.facts, more);
    const bool is_repeated = evidence_as<CopiesEvidence>(failure).has_value();
    if (given)
      explanation.files.push_back({is_repeated ? "repeated.json" : "functional.json", graph_text(*given, settings)});
    if (given && !is_repeated)
      answer.notes.emplace_back("The graph above is the case as an FX graph has it: functional.json.");
    explanation.details =
        failure_details(is_repeated ? failing.graph : *request.graph, settings, failure, more, answer.notes);
    return explanation;
  }

  Fixes* fixes() override { return target_->fixes(); }
  std::string target_name() const override { return target_->name(); }
  std::string target_digest() const override { return target_->digest(); }

  std::vector<std::string> methods() const override {
    std::vector<std::string> all = singles_;
    all.insert(all.end(), pipelines_.begin(), pipelines_.end());
    return all;
  }

  Tally tally(bool with_coverage) override {
    Tally tally = target_->tally(with_coverage);
    tally.not_tested.insert(tally.not_tested.end(), gaps_.begin(), gaps_.end());
    tally.furthest_from_optimum = counts_.furthest_from_optimum;
    for (const auto& [method, runs] : counts_.methods) tally.counts["methods"][method] = runs;
    tally.add({.counts = {{"checks", counts_.checks.by_name()}}});
    return tally;
  }

 private:
  void select(const std::string& method) {
    const Capabilities& offered = target_->capabilities();
    for (const std::string& stage : split(method, '+')) {
      const bool is_estimate = stage == kEstimateMethod && !is_pipeline(method);
      if (is_estimate ? offered.estimates : offered.find(stage) != nullptr) continue;
      if (!is_estimate && find_method(stage) == nullptr &&
          !std::ranges::contains(kTorchOnlyMethods, stage, &TorchOnlyMethod::name)) {
        std::vector<std::string> names;
        names.reserve(offered.methods.size());
        for (const MethodInfo& known : offered.methods) names.push_back(display(known.name));
        throw InputError(text("no method is named {}; {} has {}", quoted(stage), target_->name(), join(names, ", ")));
      }
      gaps_.push_back({method, text("{} has no {}", target_->name(), stage)});
      return;
    }
    std::vector<std::string>& list = is_pipeline(method) ? pipelines_ : singles_;
    if (!std::ranges::contains(list, method)) list.push_back(method);
  }

  void sort_out_methods() {
    for (const std::string& name : methods()) {
      const MethodInfo* method = target_->capabilities().find(name);
      if (plain_run_ && method != nullptr && method->sampled) continue;
      if (!is_pipeline(name)) usual_singles_.push_back(name);
      if (name == kEstimateMethod) continue;
      across_ranks_.push_back(name);
      for (const std::string& stage : split(name, '+')) {
        if (!std::ranges::contains(stages_, stage)) stages_.push_back(stage);
      }
    }
  }

  CheckContext context(const Query& query, Counts& counts, std::vector<Failure>& failures) {
    return {*target_, checker_, pinned_, std::ranges::contains(singles_, kEstimateMethod), query, counts, failures};
  }

  void judge_focus(const ScheduleCase& judged, const Query& query, std::vector<Failure>& failures) {
    const Cause& focus = *query.focus;
    const bool is_estimate = focus.method == kEstimateMethod;
    if (is_estimate ? !target_->capabilities().estimates : !target_->capabilities().has_all(focus.method)) return;
    const std::span method(&focus.method, 1);
    Counts uncounted;
    CheckContext aside = context(query, uncounted, failures);
    if (!is_estimate && focus.check == Check("rank-divergence")) return check_ranks(aside, judged, method, 1);
    if (is_pipeline(focus.method)) return check_pipeline(aside, judged, focus.method, false);
    checker_.check(judged, method, query, uncounted, failures);
    const bool long_graphs_show_it =
        std::ranges::contains(std::array{Check("cost"), Check("crash"), Check("timeout")}, focus.check, &Check::name);
    if (!is_estimate && long_graphs_show_it && judged.graph.repeat() != Repeat::kNone)
      check_cost(aside, judged, method);
  }

  void judge_all(const ScheduleCase& judged, const Query& query, std::vector<Failure>& failures) {
    Random random(judged.fingerprint());
    const auto one_in = [&](std::uint64_t cases) { return random.below(cases) == 0; };
    CheckContext whole = context(query, counts_, failures);
    if (query.with_long_case && target_->capabilities().counts_work) check_deepest_graph(whole, stages_);
    const auto tagged = std::ranges::find(singles_, query.tag, method_tag);
    if (tagged != singles_.end() && is_slow_ && ranks_ == 1 && !cost_) {
      // The estimators run too, because their faults would otherwise be charged to the method.
      std::vector<std::string> methods = {*tagged};
      if (whole.tests_estimators && *tagged != kEstimateMethod) methods.emplace(methods.begin(), kEstimateMethod);
      return checker_.check(judged, methods, query, counts_, failures);
    }
    const bool with_sampled = one_in(kCasesPerSampledMethod) || query.thorough;
    const std::vector<std::string>& singles = with_sampled ? singles_ : usual_singles_;
    if (!singles.empty()) checker_.check(judged, singles, query, counts_, failures);
    if (one_in(kCasesPerStockPipeline) || query.thorough || !plain_run_) {
      for (const std::string& pipeline : pipelines_) check_pipeline(whole, judged, pipeline, plain_run_);
    }
    if (across_ranks_.empty()) return;
    check_ranks(whole, judged, across_ranks_, ranks_);
    const bool cost_is_due = one_in(kCasesPerCostProbe) && !query.thorough && target_->capabilities().counts_work;
    if (cost_ || judged.graph.repeat() != Repeat::kNone) {
      check_cost(whole, judged, stages_);
    } else if (cost_is_due) {
      check_cost(whole, judged, std::span(&random.pick(stages_), 1));
    }
  }

  // The graph that the method was given, if that is not the case's own.
  std::optional<Graph> graph_given(const ScheduleCase& failing, const Failure& failure) const {
    std::optional<Graph> given;
    if (const auto part = evidence_as<CopiesEvidence>(failure)) given.emplace(repeated(failing.graph, part->copies));
    const MethodInfo* method = target_->capabilities().find(failure.cause.method);
    if (method != nullptr && method->functional && failure.cause.check != Check("rank-divergence"))
      return functional_form(given ? *given : failing.graph);
    return given;
  }

  // repro.py can't derive ranks or copies from the case, so the evidence gets each graph that the method ran on.
  Json evidence_for_script(const ScheduleCase& failing, const Failure& failure, const Settings& settings) const {
    const MethodInfo* method = target_->capabilities().find(split(failure.cause.method, '+').front());
    Json graphs;
    const auto add = [&](const Graph& graph) {
      graphs.push(parse_json(graph_line(in_form_for(*method, graph).value_or(graph)), ""));
    };
    const bool aligned = target_->capabilities().effective(settings).on(Setting::kAlignRuntimes);
    if (const auto divergence = evidence_as<RankEvidence>(failure)) {
      for (const std::size_t rank : divergence->ranks)
        add(on_rank(aligned ? with_aligned_runtimes(failing.graph) : failing.graph, rank));
    }
    if (const auto cost = evidence_as<CopiesEvidence>(failure); cost && cost->growth) {
      for (const std::size_t part : {2, 1}) add(repeated(failing.graph, cost->copies / part));
    }
    return graphs.is_null() ? failure.evidence : Json(failure.evidence).set("graphs", graphs);
  }

  std::unique_ptr<Target> target_;
  Settings pinned_;
  MethodChecker checker_;
  bool plain_run_;  // No method was named.
  std::size_t ranks_;
  bool cost_;
  bool is_slow_;
  std::vector<std::string> singles_;
  std::vector<std::string> pipelines_;
  // These three lack the methods that a plain run only samples, and the last two lack the estimators.
  std::vector<std::string> usual_singles_;
  std::vector<std::string> across_ranks_;
  std::vector<std::string> stages_;
  std::vector<NotTested> gaps_;
  Counts counts_;
};

}  // namespace

std::unique_ptr<Judge> make_judge(std::unique_ptr<Target> target, const JudgeOptions& options) {
  return std::make_unique<ScheduleJudge>(std::move(target), options);
}

}  // namespace peakfuzz::schedule
