#include "src/suites/schedule/pipeline.h"

#include <algorithm>
#include <optional>

#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {
namespace {

Bytes starting_peak(const Graph& graph) { return oracle::Memory(graph).peak(starting_order(graph)); }

Failure overspending(const std::string& pipeline, const BudgetEvidence& budget, const Graph& result) {
  return {.cause = {pipeline, std::string(Check("pipeline-budget").name()), "the budgets add up", {}},
          .headline = text("Each stage keeps its budget, but together they take the peak from {} to {} B, where the "
                           "largest budget allows {}.",
                           budget.peak_before, budget.peak_after, budget.allowed),
          .evidence = make_evidence(budget, OrderEvidence{names_of(result, starting_order(result))}),
          .hazard = true};
}

// The stages' own failures go to the context. Returns the failure of the whole.
std::optional<Failure> run_stages(CheckContext& context, const ScheduleCase& judged, const std::string& pipeline,
                                  bool beside_singles) {
  const CasePtr first = make_case(judged.graph, judged.settings);
  CasePtr current = first;
  std::optional<double> largest_budget = 0;
  std::vector<BudgetEvidence::Stage> stages;
  for (const std::string& method : split(pipeline, '+')) {
    const std::size_t known = context.failures.size();
    context.check(current, method);
    const Promises promises = context.promises(method, judged);
    const bool broke_its_own =
        std::ranges::any_of(std::span(context.failures).subspan(known), [](const Failure& failure) {
          return failure.cause.check == Check("budget") || failure.cause.method == kEstimateMethod;
        });
    const bool binding = promises.budget && !promises.may_pass_budget && !broke_its_own;
    largest_budget = binding && largest_budget ? std::max(promises.budget, largest_budget) : std::nullopt;
    if (beside_singles && current == first) context.failures.resize(known);
    const Order* order = context.checker.last_order();
    if (order == nullptr) return std::nullopt;
    if (!std::ranges::is_sorted(*order))
      current = make_case(reordered(ScheduleCase::of(*current).graph, *order), judged.settings);
    stages.push_back({method, starting_peak(ScheduleCase::of(*current).graph)});
  }
  if (!largest_budget) return std::nullopt;
  context.counts.checks.count("pipeline-budget");
  const Bytes start = starting_peak(judged.graph);
  const Bytes allowed = oracle::allowance(start, *largest_budget);
  if (stages.back().peak <= allowed) return std::nullopt;
  return overspending(pipeline, {*largest_budget, start, allowed, stages.back().peak, {}, stages},
                      ScheduleCase::of(*current).graph);
}

}  // namespace

std::vector<std::string> stock_pipelines(const Capabilities& target) {
  std::vector<std::string> pipelines = {"reorder_for_peak_memory+simple_overlap",
                                        text("{0}+{1}+{0}", kRaiseMethod, kSinkMethod)};
  std::erase_if(pipelines, [&](const std::string& pipeline) { return !target.has_all(pipeline); });
  return pipelines;
}

void check_pipeline(CheckContext& context, const ScheduleCase& judged, const std::string& pipeline,
                    bool beside_singles) {
  Counts aside;
  const Query plain = {.focus = context.query.focus, .thorough = context.query.thorough};
  CheckContext beside = {context.target, context.checker, context.pinned,  context.tests_estimators,
                         plain,          aside,           context.failures};
  std::optional<Failure> failure = run_stages(beside_singles ? beside : context, judged, pipeline, beside_singles);
  context.counts.checks.add(aside.checks);
  ++context.counts.methods[pipeline];
  if (!failure) return;
  std::vector<Failure> unreported;
  CheckContext with_fewer_stages = {context.target, context.checker, context.pinned, false, {.focus = &failure->cause},
                                    aside,          unreported};
  context.failures.push_back(context.with_fewest_stages(*failure, [&](const std::string& fewer) {
    return fewer.contains('+') ? run_stages(with_fewer_stages, judged, fewer, false) : std::nullopt;
  }));
}

}  // namespace peakfuzz::schedule
