#include "src/suites/schedule/tools/graph_target.h"

#include <utility>

#include "src/base/activity.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/summary.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNodesForAllHints = 5000;

bool takes_fx_graphs(const Target& target, std::string_view method) {
  const MethodInfo* offered = target.capabilities().find(method);
  return offered != nullptr && offered->functional;
}

Answer required_answer(GraphTarget& target, const Graph& graph, std::string_view method) {
  Answer answer = target.ask(graph, method);
  if (!answer.error) return answer;
  throw HarnessError(text("{} gave no answer ({}); `peakfuzz check` makes a finding of that\n{}", display(method),
                          answer.error->place, answer.error->message));
}

Schedule run_stage(GraphTarget& target, const Graph& graph, const std::string& stage) {
  if (stage == kEstimateMethod) throw InputError("estimate is a command of its own, and gives no order");
  if (std::optional<Schedule> schedule = target.run_directly(graph, stage)) return std::move(*schedule);
  const Answer answer = required_answer(target, graph, stage);
  const auto failure = why_order_cannot_run({.graph = &graph, .method = stage}, answer);
  if (!failure) return {answer.order};
  throw HarnessError(text("{} gave no usable order: {} {}", display(stage), failure->headline,
                          takes_fx_graphs(target.target(), stage) ? "It orders FX graphs, which can't have that edge"
                                                                  : "`peakfuzz check` makes a finding of that"));
}

// The solver starts from the orders of the methods that keep every edge. Those get at most half of the time.
oracle::Optimum find_optimum(const GraphFile& file, double seconds) {
  catch_interrupts();
  const double deadline = now_seconds() + seconds;
  const Plan plan(file.graph);
  std::vector<Order> hints;
  for (const Method& method : methods()) {
    const Promises promises = method.promises(file.settings);
    if (promises.may_pass_waits || promises.may_reorder_collectives) continue;
    if (file.graph.node_count() > kMostNodesForAllHints && !is_linear(method.name)) continue;
    try {
      const TimeLimit limit(deadline - seconds / 2 - now_seconds());
      stop_if_due();
      hints.push_back(method(plan, file.settings).order);
    } catch (const Interrupted&) {
      break;
    }
  }
  const Activity searching("searching for the least peak");
  return oracle::optimum(file.graph, hints, {.seconds = deadline - now_seconds()});
}

void add_stops(const Graph& graph, const Settings& settings, const Schedule& schedule, std::vector<NamedStop>& stops) {
  if (schedule.stops.empty()) return;
  const Order start = starting_order(graph);
  IdVector<NodeId, std::size_t> step_of(graph.node_count());
  for (std::size_t step = 0; step < schedule.order.size(); ++step) step_of[schedule.order[step]] = step;
  const auto exposed = [&](const Order& order, std::size_t step) {
    const Exposure exposure(graph, settings, order);
    return (graph[order[step]].kind == Kind::kWait ? exposure.of_wait(step) : exposure.of_collective(step))
        .exposed_ns();
  };
  for (const Stop& stop : schedule.stops) {
    stops.push_back({stop, std::string(graph.name(stop.node)), std::nullopt, exposed(start, index_of(stop.node)),
                     exposed(schedule.order, step_of[stop.node])});
    if (stop.blocker != kNoNode) stops.back().blocker = graph.name(stop.blocker);
  }
}

}  // namespace

GraphTarget::GraphTarget(GraphFile file, const SuiteOptions& options) : file_(std::move(file)), spec_(options.target) {
  for (const std::string& assignment : options.settings) file_.settings.assign(assignment);
  target_ = spec_.is_native() ? native_target(spec_.plants) : worker_target(spec_);
  Settings pinned;
  for (const std::string& assignment : options.settings) pinned.assign(assignment);
  for (const Setting setting : all_settings()) {
    if (pinned.has(setting) && target_->capabilities().fixed.has(setting))
      throw InputError(text("--set would have no effect: {} has no {}", target_->name(), info(setting).name));
  }
}

Answer GraphTarget::ask(const Graph& graph, std::string_view method) {
  const Capabilities& offered = target_->capabilities();
  if (method == kEstimateMethod ? !offered.estimates : offered.find(method) == nullptr) {
    if (method == kEstimateMethod || find_method(method) != nullptr)
      throw HarnessError(text("{} has no {}", target_->name(), method));
    throw InputError(text("no method is named {}; see `peakfuzz list methods`", quoted(method)));
  }
  const auto form = takes_fx_graphs(*target_, method) ? std::optional(functional_form(graph)) : std::nullopt;
  return target_->ask({.graph = form ? &*form : &graph, .settings = &file_.settings, .method = method});
}

std::optional<Schedule> GraphTarget::run_directly(const Graph& graph, std::string_view method) const {
  const Method* native = find_method(method);
  if (native == nullptr || !target_->capabilities().is_reference) return std::nullopt;
  const Activity running(text("running {}", method));
  return (*native)(Plan(graph), file_.settings);
}

void GraphTarget::finish() {
  const std::string problem = why_patch_untested(spec_, target_->tally(false));
  if (!problem.empty()) throw HarnessError(problem);
}

GraphEstimate estimate_graph(GraphTarget& target) {
  Answer answer = required_answer(target, target.file().graph, kEstimateMethod);
  target.finish();
  for (Estimate& estimate : answer.estimates) {
    if (estimate.timeline) return {estimate.peak.value_or(peak_of(*estimate.timeline)), std::move(*estimate.timeline)};
  }
  throw HarnessError("the target has no estimator that gives a timeline");
}

Reordering reorder_graph(GraphTarget& target, const std::string& pipeline, double solver_seconds) {
  const GraphFile& file = target.file();
  Reordering result = {.peak_before = oracle::Memory(file.graph).peak(starting_order(file.graph))};
  if (pipeline == kOptimalMethod) result.optimum = find_optimum(file, solver_seconds);
  std::optional<Graph> staged;
  const Graph* graph = &file.graph;
  Order order;
  for (bool first = true; const std::string& stage : split(pipeline, '+')) {
    if (!std::exchange(first, false)) graph = &*(staged = reordered(*graph, order));
    Schedule schedule = result.optimum ? Schedule{result.optimum->order} : run_stage(target, *graph, stage);
    add_stops(*graph, file.settings, schedule, result.stops);
    order = std::move(schedule.order);
  }
  target.finish();
  result.peak = oracle::Memory(*graph).peak(order);
  for (const NodeId node : order) result.order.emplace_back(graph->name(node));
  return result;
}

}  // namespace peakfuzz::schedule
