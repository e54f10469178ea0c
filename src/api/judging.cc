#include <algorithm>
#include <bit>
#include <exception>
#include <stdexcept>
#include <utility>

#include "peakfuzz/scheduler.h"
#include "src/api/internal.h"
#include "src/base/text.h"
#include "src/engine/minimizer.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/judge.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::api {
namespace {

schedule::Order node_ids(const Order& order, const Graph& graph) {
  schedule::Order ids;
  for (const std::size_t node : order)
    ids.push_back(node < graph.nodes().size() ? static_cast<schedule::NodeId>(node) : schedule::kNoNode);
  return ids;
}

// What sorts of node moved how far, so that a search has a guide even if the scheduler is not instrumented.
std::vector<std::uint32_t> displacements(const Order& order, const Graph& graph) {
  std::vector<std::uint32_t> features;
  for (std::size_t step = 0; step < order.size() && order[step] < graph.nodes().size(); ++step) {
    const Node& node = graph.nodes()[order[step]];
    const std::size_t distance = std::bit_width(std::max(step, order[step]) - std::min(step, order[step]));
    auto feature = static_cast<std::uint32_t>(node.kind) * 2 + (step < order[step] ? 1 : 0);
    for (const std::size_t count : {distance, node.reads.size(), node.after.size(), node.outputs.size()})
      feature = feature * 4 + std::min<std::size_t>(count, 3);
    features.push_back(feature);
  }
  return features;
}

class FunctionTarget final : public schedule::Target {
 public:
  explicit FunctionTarget(const Scheduler& scheduler) : scheduler_(scheduler) {
    if (scheduler.name.empty() || scheduler.name == schedule::kEstimateMethod || scheduler.name.contains('+'))
      throw std::invalid_argument(R"(a scheduler's name must not be empty, be "estimate" or contain "+")");
    if (!scheduler.run || scheduler.budget.value_or(0) < 0)
      throw std::invalid_argument("a scheduler needs a function, and a budget that is not negative");
    name_ = scheduler.name;
    capabilities_.methods.push_back({.name = scheduler.name, .budget = scheduler.budget, .invariant = {"repeat"}});
    // The scheduler never sees the settings, so it is judged as if each had its default.
    for (const schedule::Setting setting : schedule::all_settings())
      capabilities_.fixed.set(setting, schedule::info(setting).default_value);
  }

  void run(std::span<const schedule::Request> requests, std::span<schedule::Answer> answers,
           bool /*impatient*/) override {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      answers[i].clear();
      const Graph graph = Internal::graph_of(schedule::make_case(*requests[i].graph));
      try {
        const Result result = scheduler_.run(graph);
        record(result, graph, answers[i]);
        if (requests[i].cover) answers[i].covered = displacements(result.order, graph);
      } catch (const std::exception& error) {
        answers[i].error = {TargetError::Type::kCrash, "throws an exception", error.what()};
      }
    }
  }

 private:
  static void record(const Result& result, const Graph& graph, schedule::Answer& answer) {
    answer.order = node_ids(result.order, graph);
    answer.peak = result.peak;
    for (const Move& move : result.moves) {
      const std::size_t steps = graph.nodes().size();
      if (move.order.size() != steps || (!move.timeline.empty() && move.timeline.size() != steps)) {
        answer.error = {TargetError::Type::kCrash, "a move is incomplete",
                        text("A move must give all {} steps.", steps)};
        return;
      }
      schedule::Timeline timeline;
      for (const Step& step : move.timeline) timeline.push_back({step.after_alloc, step.after_free});
      answer.moves.add({.order = node_ids(move.order, graph),
                        .timeline = timeline,
                        .tracked = !timeline.empty(),
                        .predicted = move.predicted});
    }
  }

  const Scheduler& scheduler_;
};

std::unique_ptr<Judge> judge_of(const Scheduler& scheduler) {
  return schedule::make_judge(std::make_unique<FunctionTarget>(scheduler), {});
}

std::vector<Failure> faults_of(Judge& judge, const Case& judged, std::vector<std::uint32_t>* features) {
  std::vector<Failure> failures = judge.judge(judged, {.thorough = true, .features = features});
  std::erase_if(failures, [](const Failure& failure) { return failure.hazard; });
  return failures;
}

}  // namespace

std::string fault_report(const Scheduler& scheduler, const Graph& graph, std::vector<std::uint32_t>* features) {
  const auto judge = judge_of(scheduler);
  const Case& judged = *Internal::case_of(graph);
  std::vector<std::string> reports;
  for (const Failure& failure : faults_of(*judge, judged, features)) {
    const Explanation explanation = judge->explain(failure.reproducer ? *failure.reproducer : judged, failure);
    reports.push_back(text("{} in {}\n\n{}\n\n{}", failure.cause.check, display(scheduler.name), failure.headline,
                           explanation.details));
  }
  return join(reports, "\n");
}

std::string find_fault(const Scheduler& scheduler, const Graph& graph) {
  return fault_report(scheduler, graph, nullptr);
}

Graph minimize(const Scheduler& scheduler, const Graph& graph) {
  const auto judge = judge_of(scheduler);
  const CasePtr& original = Internal::case_of(graph);
  std::vector<Failure> failures = faults_of(*judge, *original, nullptr);
  if (failures.empty()) return graph;
  const CasePtr shown_by = std::exchange(failures.front().reproducer, nullptr);
  FailingCase failing = {shown_by != nullptr ? shown_by : original, std::move(failures.front())};
  minimize_failure(*outsiders_suite(), *judge, failing, {});
  return Internal::graph_of(failing.shown_by);
}

}  // namespace peakfuzz::api
