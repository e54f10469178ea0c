#include <algorithm>
#include <array>
#include <optional>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/flag_values.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/graph_tool.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/optimum.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz {
using namespace schedule;
namespace {

constexpr std::string_view kOptimalMethod = "optimal";
constexpr std::size_t kMostNodesForAllHints = 5000;
constexpr std::array<std::string_view, 2> kLinearHints = {"bfs", "dfs"};

// Each collective and wait that an iterative method handled: why it stopped, and how much time stays exposed.
void add_stops(const Graph& graph, const Settings& settings, const Schedule& schedule, Json& stops) {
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
    stops.push(Json::object({{"node", graph.name(stop.node)},
                             {"moves", stop.moves},
                             {"grouped", stop.grouped},
                             {"reason", describe(stop.reason)},
                             {"blocker", stop.blocker == kNoNode ? Json() : Json(graph.name(stop.blocker))},
                             {"exposed_ns_before", exposed(start, index_of(stop.node))},
                             {"exposed_ns", exposed(schedule.order, step_of[stop.node])}}));
  }
}

Schedule run_stage(GraphTool& tool, const Graph& graph, const std::string& stage) {
  const Method* native = find_method(stage);
  if (tool.is_plain_native() && native != nullptr) return (*native)(Plan(graph), tool.settings());
  if (stage == kEstimateMethod) throw InputError("estimate is a command of its own, and gives no order");
  const Answer answer = tool.ask(graph, stage);
  Truth truth(graph);
  CheckCounts counts;
  const Request request = {.graph = &graph, .method = stage};
  Run run = {truth, request, answer, {}, counts, {}};
  if (!check_order(run, answer.order, 0)) {
    const std::string_view advice = tool.takes_fx_graphs(stage) ? "It orders FX graphs, which can't have that edge"
                                                                : "`peakfuzz check` makes a finding of that";
    throw HarnessError(text("{} gave no usable order: {} {}", display(stage), run.failures.front().headline, advice));
  }
  return {answer.order};
}

// The methods that honour every edge give it a start, within the same time.
oracle::Optimum find_optimum(const Graph& graph, const Settings& settings, double seconds) {
  catch_interrupts();
  const double deadline = now_seconds() + seconds;
  const Plan plan(graph);
  std::vector<Order> hints;
  for (const Method& method : methods()) {
    if (interrupted() || now_seconds() > deadline - seconds / 2) break;
    const Promises promises = method.promises(settings);
    if (promises.may_pass_waits || promises.may_reorder_collectives) continue;
    // A method can't be stopped halfway, and the others may take quadratic time.
    if (graph.node_count() > kMostNodesForAllHints && !std::ranges::contains(kLinearHints, method.name)) continue;
    hints.push_back(method(plan, settings).order);
  }
  return oracle::optimum(graph, hints, {.seconds = deadline - now_seconds()});
}

std::string proof_text(const oracle::Optimum& optimum) {
  if (optimum.proved) return "Proved: no order has a lower peak\n";
  return text("Not proved: the least peak is at least {} bytes\n", optimum.lower_bound);
}

std::string stops_text(const Json& stops) {
  std::vector<std::vector<std::string>> rows = {
      {"node", "moves", "grouped", "stopped by", "at", "exposed ns before", "after"}};
  for (const Json& stop : stops.items()) {
    rows.emplace_back();
    for (const Json::MemberView& member : stop.members()) {
      const auto* string = member.value.as<std::string>();
      rows.back().push_back(string == nullptr        ? (member.value.is_null() ? "-" : member.value.line())
                            : member.key == "reason" ? *string
                                                     : display(*string));
    }
  }
  return '\n' + table(rows, "");
}

}  // namespace

ExitCode reorder_command(const Options& options) {
  if (options.methods.size() != 1) throw InputError("reorder needs one --method; join several as A+B");
  const std::vector<std::string> stages = split(options.methods.front(), '+');
  const bool is_optimal = std::ranges::contains(stages, kOptimalMethod);
  if (is_optimal && stages.size() > 1)
    throw InputError("optimal searches all orders, so it can't be part of a pipeline");
  if (is_optimal && !(options.target.target.empty() || options.target.target == "native"))
    throw InputError("optimal is peakfuzz's own solver, and no method of a target; leave out --target");
  if (is_optimal && !options.target.plants.empty())
    throw InputError("optimal has no planted faults; leave out --plant");
  if (!is_optimal && !options.time.empty()) throw InputError("--time applies only to --method optimal");
  const double seconds = options.time.empty() ? oracle::OptimumLimits().seconds : parse_seconds("--time", options.time);

  GraphTool tool(options);
  std::optional<oracle::Optimum> optimum;
  if (is_optimal) optimum = find_optimum(tool.graph(), tool.settings(), seconds);
  std::optional<Graph> staged;
  Order order;
  Json stops;
  for (const std::string& stage : stages) {
    if (&stage != stages.data()) staged = reordered(staged ? *staged : tool.graph(), order);
    const Graph& graph = staged ? *staged : tool.graph();
    Schedule schedule = optimum ? Schedule{optimum->order} : run_stage(tool, graph, stage);
    add_stops(graph, tool.settings(), schedule, stops);
    order = std::move(schedule.order);
  }
  tool.finish();

  const Graph& graph = staged ? *staged : tool.graph();
  const Bytes peak = oracle::Memory(graph).peak(order);
  const Bytes peak_before = oracle::Memory(tool.graph()).peak(starting_order(tool.graph()));
  if (options.json) {
    Json result;
    result.set("order", order_json(graph, order)).set("peak", peak).set("peak_before", peak_before);
    if (optimum) result.set("proved", optimum->proved).set("lower_bound", optimum->lower_bound);
    if (!stops.is_null()) result.set("stops", std::move(stops));
    print(result.line() + '\n');
    return kClean;
  }
  std::string out = text("Peak: {} bytes, from {}\n{}Order:", peak, peak_before, optimum ? proof_text(*optimum) : "");
  for (const NodeId node : order) out += ' ' + display(graph.name(node));
  print(out + '\n' + (stops.is_null() ? "" : stops_text(stops)));
  return kClean;
}

}  // namespace peakfuzz
