#include "src/suites/schedule/judge.h"

#include <algorithm>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/graph/draft.h"
#include "src/graph/graph_file.h"
#include "src/oracle/oracle.h"
#include "src/reorder/methods.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/details.h"
#include "src/suites/schedule/examiner.h"
#include "src/suites/schedule/move_history.h"

namespace peakfuzz {
namespace {

bool is_pipeline(std::string_view method) { return method.contains('+'); }

class ScheduleJudge final : public Judge {
 public:
  ScheduleJudge(std::unique_ptr<Target> target, const std::vector<std::string>& methods, const Settings& pinned)
      : target_(std::move(target)), pinned_(pinned), examiner_(*target_, pinned) {
    const TargetInfo& offered = target_->info();
    if (methods.empty() && offered.estimates) singles_.emplace_back(kEstimateMethod);
    for (const MethodInfo& method : methods.empty() ? offered.methods : std::vector<MethodInfo>())
      singles_.push_back(method.name);
    for (const std::string& method : methods) select(method);
    if (singles_.empty() && pipelines_.empty()) {
      throw HarnessError(text("nothing to test: {} has no {}", offered.name, gaps_.front().what));
    }
    for (const Setting setting : all_settings()) {
      if (!pinned.has(setting) || !offered.fixed.has(setting)) continue;
      gaps_.push_back(
          {std::string(info(setting).name), text("{} has no such setting, so --set has no effect", offered.name)});
    }
  }

  std::vector<Failure> judge(const Case& any, const Query& query) override {
    const ScheduleCase& judged = ScheduleCase::of(any);
    std::vector<Failure> failures;
    if (query.focus == nullptr) {
      if (!singles_.empty()) examiner_.examine(judged, singles_, query, counts_, failures);
      for (const std::string& pipeline : pipelines_) run_pipeline(judged, pipeline, query, counts_, failures);
      return failures;
    }
    Counts uncounted;
    if (is_pipeline(query.focus->method)) {
      run_pipeline(judged, query.focus->method, query, uncounted, failures);
    } else {
      examiner_.examine(judged, std::span(&query.focus->method, 1), query, uncounted, failures);
    }
    return failures;
  }

  Explanation explain(const Case& any, const Failure& failure) override {
    const ScheduleCase& failing = ScheduleCase::of(any);
    const Settings settings = failing.settings.overridden_by(pinned_);
    Explanation explanation = {.facts = Json::object({{"settings", settings.json()}})};
    Request request = {.graph = &failing.graph, .settings = &settings, .method = failure.cause.method};
    if (std::string script = target_->repro(request, failure.cause.check, failure.evidence); !script.empty()) {
      explanation.files.push_back({"repro.py", std::move(script)});
    }
    Answer answer;
    if (failure.cause.check == name_of(Check::kDrift)) {
      request.explain = true;
      if (!interrupted()) target_->run(std::span(&request, 1), std::span(&answer, 1), false);
      if (answer.debug_check_notices) explanation.facts.set("debug_check_notices", *answer.debug_check_notices);
    }
    if (Json history = move_history(*target_, request, failure); !history.is_null())
      explanation.facts.set("history", std::move(history));
    explanation.details = failure_details(failing.graph, settings, failure, answer.notes);
    return explanation;
  }

  std::string target_name() const override { return target_->info().name; }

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
    for (std::size_t i = 0; i < kChecks.size(); ++i) {
      if (counts_.checks[i] != 0) tally.counts["checks"][std::string(kChecks[i].name)] = counts_.checks[i];
    }
    return tally;
  }

 private:
  void select(const std::string& method) {
    const TargetInfo& offered = target_->info();
    for (const std::string& stage : split(method, '+')) {
      const bool is_estimate = stage == kEstimateMethod && !is_pipeline(method);
      if (is_estimate ? offered.estimates : offered.find(stage) != nullptr) continue;
      if (!is_estimate && find_method(stage) == nullptr) {
        std::vector<std::string> names;
        names.reserve(offered.methods.size());
        for (const MethodInfo& known : offered.methods) names.push_back(display(known.name));
        throw InputError(text("no method is named {}; {} has {}", quoted(stage), offered.name, join(names, ", ")));
      }
      gaps_.push_back({method, text("{} has no {}", offered.name, stage)});
      return;
    }
    std::vector<std::string>& list = is_pipeline(method) ? pipelines_ : singles_;
    if (!std::ranges::contains(list, method)) list.push_back(method);
  }

  // A stage's failure is that method's, on the graph as the stage before left it.
  void run_pipeline(const ScheduleCase& judged, const std::string& pipeline, const Query& query, Counts& counts,
                    std::vector<Failure>& failures) {
    const Settings effective = target_->info().effective(judged.settings.overridden_by(pinned_));
    const auto peak_of = [](const Graph& graph) { return oracle::Memory(graph).peak(starting_order(graph)); };
    const Bytes start = peak_of(judged.graph);
    CasePtr current = make_case(judged.graph, judged.settings);
    std::optional<double> largest_budget = 0;
    Json stages = Json::array();
    for (const std::string& stage : split(pipeline, '+')) {
      const std::size_t first = failures.size();
      examiner_.examine(ScheduleCase::of(*current), std::span(&stage, 1), query, counts, failures);
      const std::optional<double> budget = target_->info().find(stage)->promises(effective).budget;
      largest_budget = budget && largest_budget ? std::max(budget, largest_budget) : std::nullopt;
      for (Failure& failure : std::span(failures).subspan(first)) {
        if (failure.reproducer == nullptr) failure.reproducer = current;
        if (failure.cause.check == name_of(Check::kBudget)) largest_budget.reset();
      }
      if (examiner_.last_order() == nullptr) return;
      current = make_case(reordered(ScheduleCase::of(*current).graph, *examiner_.last_order()), judged.settings);
      stages.push(Json::object({{"method", stage}, {"peak", peak_of(ScheduleCase::of(*current).graph)}}));
    }
    ++counts.methods[pipeline];
    if (!largest_budget) return;
    ++counts.checks[index_of(Check::kPipelineBudget)];
    const Graph& result = ScheduleCase::of(*current).graph;
    const Bytes allowed = oracle::allowance(start, *largest_budget);
    if (peak_of(result) <= allowed) return;
    failures.push_back(
        {.cause = {pipeline, std::string(name_of(Check::kPipelineBudget)), "the budgets add up", {}},
         .headline = text("Each stage keeps its budget, but together they take the peak from {} to {} B, where the "
                          "largest budget allows {}.",
                          start, peak_of(result), allowed),
         .evidence = Json::object({{"peak_before", start},
                                   {"allowed", allowed},
                                   {"peak_after", peak_of(result)},
                                   {"stages", stages},
                                   {"order", order_json(result, starting_order(result))}}),
         .hazard = true});
  }

  std::unique_ptr<Target> target_;
  Settings pinned_;
  Examiner examiner_;
  std::vector<std::string> singles_;
  std::vector<std::string> pipelines_;
  std::vector<NotTested> gaps_;
  Counts counts_;
};

}  // namespace

std::unique_ptr<Judge> schedule_judge(std::unique_ptr<Target> target, const std::vector<std::string>& methods,
                                      const Settings& pinned) {
  return std::make_unique<ScheduleJudge>(std::move(target), methods, pinned);
}

}  // namespace peakfuzz
