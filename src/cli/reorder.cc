#include <algorithm>
#include <optional>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/graph_tool.h"
#include "src/graph/draft.h"
#include "src/graph/graph_file.h"
#include "src/memory/plan.h"
#include "src/oracle/oracle.h"
#include "src/reorder/exposure.h"
#include "src/reorder/methods.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz {
namespace {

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
  CheckCounts counts{};
  const Request request = {.graph = &graph, .method = stage};
  Run run = {truth, request, answer, {}, counts, {}};
  if (!check_order(run, answer.order, 0)) {
    throw HarnessError(text("{} gave no usable order: {} `peakfuzz check` makes a finding of that", display(stage),
                            run.failures.front().headline));
  }
  return {answer.order};
}

std::string stops_text(const Json& stops) {
  std::vector<std::vector<std::string>> rows = {
      {"node", "moves", "grouped", "stopped by", "at", "exposed ns before", "after"}};
  for (const Json& stop : *stops.as<Json::Array>()) {
    rows.emplace_back();
    for (const Json::Member& member : *stop.as<Json::Object>()) {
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
  GraphTool tool(options);
  const std::vector<std::string> stages = split(options.methods.front(), '+');
  std::optional<Graph> staged;
  Order order;
  Json stops;
  for (const std::string& stage : stages) {
    if (&stage != stages.data()) staged = reordered(staged ? *staged : tool.graph(), order);
    const Graph& graph = staged ? *staged : tool.graph();
    Schedule schedule = run_stage(tool, graph, stage);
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
    if (!stops.is_null()) result.set("stops", std::move(stops));
    print(result.line() + '\n');
    return kClean;
  }
  std::string out = text("Peak: {} bytes, from {}\nOrder:", peak, peak_before);
  for (const NodeId node : order) out += ' ' + display(graph.name(node));
  print(out + '\n' + (stops.is_null() ? "" : stops_text(stops)));
  return kClean;
}

}  // namespace peakfuzz
