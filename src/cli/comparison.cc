#include "src/cli/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "src/base/clock.h"
#include "src/base/flag_values.h"
#include "src/base/text.h"
#include "src/cli/conclusion.h"
#include "src/cli/graph_tool.h"
#include "src/cli/setup.h"
#include "src/report/pages/graph_data.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/optimum.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz {
using namespace schedule;
namespace {

constexpr std::string_view kOptimal = "optimal";
constexpr double kSolverSeconds = 2;
// A method can't be stopped halfway, and the others may take quadratic time.
constexpr std::size_t kMostNodesForAll = 20'000;
constexpr std::array<std::string_view, 2> kLinear = {"bfs", "dfs"};

IdVector<NodeId, std::size_t> steps_of(const Order& order) {
  IdVector<NodeId, std::size_t> step_of(order.size());
  for (std::size_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
  return step_of;
}

std::string broken_edge(const Graph& graph, const Order& order) {
  const IdVector<NodeId, std::size_t> step_of = steps_of(order);
  std::string note;
  for (const oracle::Edge& edge : oracle::edges(graph)) {
    if (step_of[edge.earlier] < step_of[edge.later]) continue;
    const std::string swap =
        text("{} runs before {}", display(graph.name(edge.later)), display(graph.name(edge.earlier)));
    if (edge.kind == oracle::EdgeKind::kValueGuard) return "Can give wrong values: " + swap;
    if (edge.kind == oracle::EdgeKind::kCollectiveOrder && note.empty()) note = "Reorders collectives: " + swap;
  }
  return note;
}

class Runner {
 public:
  Runner(const TargetSpec& spec, const GraphFile& file)
      : spec_(spec), file_(file), target_(spec.is_native() ? native_target(spec.plants) : worker_target(spec)) {}

  const std::string& name() const { return target_->name(); }
  const Capabilities& capabilities() const { return target_->capabilities(); }
  void finish() { require_patch_reached(spec_, target_->tally(false)); }

  Attempt run(const std::string& pipeline) {
    Attempt attempt = {.method = pipeline, .seconds = 0};
    Order order = starting_order(file_.graph);
    std::optional<Graph> staged;
    const std::vector<std::string> stages = split(pipeline, '+');
    for (const std::string& stage : stages) {
      const Graph& graph = staged ? *staged : file_.graph;
      const double start = now_seconds();
      Order next = ask(graph, stage, attempt.note);
      *attempt.seconds += now_seconds() - start;
      if (attempt.note.empty() && !can_run(graph, next)) attempt.note = "Its order loses a node, or breaks a read";
      if (!attempt.note.empty()) return attempt;
      if (&stage != &stages.back()) staged = reordered(graph, next);
      for (NodeId& node : next) node = order[index_of(node)];
      order = std::move(next);
    }
    attempt.note = broken_edge(file_.graph, order);
    attempt.order = std::move(order);
    return attempt;
  }

 private:
  Order ask(const Graph& graph, const std::string& method, std::string& problem) {
    require_method(*target_, method);
    // Directly, so that the time does not include a record of the moves.
    if (capabilities().is_reference) return (*find_method(method))(Plan(graph), file_.settings).order;
    Answer answer = ask_once(*target_, graph, file_.settings, method);
    if (answer.error) problem = text("It gave no answer ({})", answer.error->place);
    return std::move(answer.order);
  }

  const TargetSpec& spec_;
  const GraphFile& file_;
  std::unique_ptr<Target> target_;
};

struct Flight {
  NodeId collective;
  NodeId wait;  // The first node that reads its result. None for a synchronous one.
  Overlap overlap;
};

// As Exposure::of_collective() gives them, but in one pass: a wait may be far from its collective.
std::vector<Flight> flights(const GraphFile& file, const Order& order) {
  const Graph& graph = file.graph;
  const Exposure exposure(graph, file.settings, order);
  std::vector<long double> compute_from(order.size() + 1);
  IdVector<NodeId, std::size_t> first_read(order.size(), order.size());
  std::size_t next_sync = order.size();
  std::vector<Flight> all;
  for (std::size_t step = order.size(); step-- > 0;) {
    const NodeId node = order[step];
    const double runtime = exposure.runtime_ns(node);
    if (graph[node].kind == Kind::kSyncCollective) {
      all.push_back({node, kNoNode, {runtime}});
      next_sync = step;
    } else if (const std::size_t wait = first_read[node]; graph[node].kind == Kind::kCollective) {
      const auto hiding = static_cast<double>(compute_from[step + 1] - compute_from[std::min(wait, next_sync)]);
      all.push_back({node, wait < order.size() ? order[wait] : kNoNode, {runtime, hiding}});
    }
    compute_from[step] = compute_from[step + 1] + (is_collective(graph[node].kind) ? 0 : runtime);
    for (const BufferId read : graph.reads(node)) {
      if (!graph[read].is_input()) first_read[graph[read].producer] = step;
    }
  }
  std::ranges::reverse(all);
  return all;
}

Json method_json(const Attempt& attempt, const GraphFile& file) {
  Json json = Json::object({{"method", attempt.method}});
  if (attempt.order) {
    double exposed = 0;
    for (const Flight& flight : flights(file, *attempt.order)) exposed += flight.overlap.exposed_ns();
    json.set("peak", oracle::Memory(file.graph).peak(*attempt.order)).set("exposed_ns", exposed);
  }
  if (attempt.seconds) json.set("seconds", std::round(*attempt.seconds * 1e6) / 1e6);
  return attempt.note.empty() ? json : json.set("note", attempt.note);
}

Json header_json(const Comparison& comparison, const GraphFile& file) {
  return Json::object({{"target", comparison.target},
                       {"settings", file.settings.json()},
                       {"lower_bound", comparison.lower_bound},
                       {"proved", comparison.proved}});
}

}  // namespace

Comparison compare_methods(const Options& options, const GraphFile& file) {
  const double solver_seconds = options.time.empty() ? kSolverSeconds : parse_seconds("--time", options.time);
  const TargetSpec spec = target_spec(options.target, options.verbose);
  Runner runner(spec, file);
  Comparison comparison = {runner.name(), {{"given", starting_order(file.graph)}}};
  for (const std::string& method : options.methods) {
    if (method != kOptimal) comparison.attempts.push_back(runner.run(method));
  }
  for (const MethodInfo& method : options.methods.empty() ? runner.capabilities().methods : std::vector<MethodInfo>()) {
    const bool affordable = file.graph.node_count() <= kMostNodesForAll || std::ranges::contains(kLinear, method.name);
    comparison.attempts.push_back(
        affordable ? runner.run(method.name)
                   : Attempt{.method = method.name,
                             .note = text("Not run on over {} nodes, unless --method names it", kMostNodesForAll)});
  }
  runner.finish();

  std::vector<Order> hints;
  for (const Attempt& attempt : comparison.attempts) {
    if (attempt.order) hints.push_back(*attempt.order);
  }
  const double start = now_seconds();
  oracle::Optimum optimum = oracle::optimum(file.graph, hints, {.seconds = solver_seconds});
  comparison.attempts.push_back({std::string(kOptimal), std::move(optimum.order), now_seconds() - start,
                                 optimum.proved ? "" : "The best found, not proved; --time gives it longer"});
  comparison.lower_bound = optimum.lower_bound;
  comparison.proved = optimum.proved;
  return comparison;
}

Json comparison_json(const Comparison& comparison, const GraphFile& file) {
  Json methods = Json::array();
  for (const Attempt& attempt : comparison.attempts) {
    Json json = method_json(attempt, file);
    if (attempt.order) json.set("order", order_json(file.graph, *attempt.order));
    methods.push(std::move(json));
  }
  return header_json(comparison, file).set("methods", std::move(methods));
}

Json comparison_data(const Comparison& comparison, const GraphFile& file) {
  std::vector<Order> distinct;
  Json methods = Json::array();
  Json schedules = Json::array();
  for (const Attempt& attempt : comparison.attempts) {
    Json json = method_json(attempt, file);
    if (attempt.order) json.set("schedule", std::ranges::find(distinct, *attempt.order) - distinct.begin());
    methods.push(std::move(json));
    if (!attempt.order || std::ranges::contains(distinct, *attempt.order)) continue;
    distinct.push_back(*attempt.order);
    Json collectives = Json::array();
    for (const Flight& flight : flights(file, *attempt.order)) {
      collectives.push(Json::object({{"nodes", order_data(std::array{flight.collective, flight.wait})},
                                     {"communication_ns", flight.overlap.communication_ns},
                                     {"exposed_ns", flight.overlap.exposed_ns()}}));
    }
    schedules.push(schedule_data(file.graph, *attempt.order).set("collectives", std::move(collectives)));
  }
  Json data = header_json(comparison, file);
  data.set("graph", graph_data(file.graph)).set("methods", std::move(methods)).set("schedules", std::move(schedules));
  return data;
}

}  // namespace peakfuzz
