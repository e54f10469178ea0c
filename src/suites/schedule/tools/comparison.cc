#include "src/suites/schedule/tools/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/pages/graph_data.h"
#include "src/suites/schedule/pages/listings.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/tools/graph_target.h"
#include "src/worker/process.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNodesForAllMethods = 20'000;
constexpr std::size_t kMostNodesOnPage = 200'000;  // A browser takes seconds to open the page of such a graph.
constexpr std::size_t kMostNodesDrawn = 10'000;
constexpr double kDrawingSeconds = 30;

struct MethodResult {
  std::string method;
  std::optional<Order> order;  // None if the method gave none that can run.
  std::optional<double> seconds;
  std::string note;  // Why there is no order, or what is wrong with it.
};

std::string broken_edge(const Graph& graph, const Order& order) {
  IdVector<NodeId, std::size_t> step_of(order.size());
  for (std::size_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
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

MethodResult run_pipeline(GraphTarget& target, const std::string& pipeline) {
  MethodResult result = {.method = pipeline, .seconds = 0};
  const Graph& given = target.file().graph;
  Order order = starting_order(given);
  std::optional<Graph> staged;
  const std::vector<std::string> stages = split(pipeline, '+');
  for (const std::string& stage : stages) {
    if (stage == kEstimateMethod) throw InputError("estimate is a command of its own, and gives no order");
    const Graph& graph = staged ? *staged : given;
    const double start = now_seconds();
    std::optional<Schedule> direct = target.run_directly(graph, stage);
    Answer answer = direct ? Answer{.order = std::move(direct->order)} : target.ask(graph, stage);
    *result.seconds += now_seconds() - start;
    if (answer.error || !can_run(graph, answer.order)) {
      result.note = answer.error ? text("It gave no answer ({})", answer.error->place)
                                 : "Its order loses a node, or breaks a read";
      return result;
    }
    if (&stage != &stages.back()) staged = reordered(graph, answer.order);
    for (NodeId& node : answer.order) node = order[index_of(node)];
    order = std::move(answer.order);
  }
  result.note = broken_edge(given, order);
  result.order = std::move(order);
  return result;
}

// The given order comes first.
std::vector<MethodResult> run_methods(GraphTarget& target, const std::vector<std::string>& named) {
  const Graph& graph = target.file().graph;
  std::vector<MethodResult> results = {{"given", starting_order(graph)}};
  for (const std::string& method : named) {
    if (method != kOptimalMethod) results.push_back(run_pipeline(target, method));
  }
  if (!named.empty()) return results;
  const std::string too_large = text("Not run on over {} nodes, unless --method names it", kMostNodesForAllMethods);
  for (const MethodInfo& method : target.target().capabilities().methods) {
    const bool affordable = graph.node_count() <= kMostNodesForAllMethods || is_linear(method.name);
    results.push_back(affordable ? run_pipeline(target, method.name) : MethodResult{method.name, {}, {}, too_large});
  }
  return results;
}

// A collective between its start and its wait.
struct Flight {
  NodeId collective;
  NodeId wait;  // The first node that reads its result. None for a synchronous one.
  Overlap overlap;
};

// Calling Exposure::of_collective() for each would take quadratic time where waits are far from their collectives.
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

// The larger of what it makes and what it writes in place.
Bytes bytes_of(const Graph& graph, NodeId collective) {
  Bytes most = 0;
  for (const BufferId output : graph.outputs(collective)) most = std::max(most, graph[graph.storage(output)].size);
  return most;
}

// A graph that states no running time for a collective says nothing of how exposed it is.
Json time_if(bool is_known, double nanoseconds) { return is_known ? Json(nanoseconds) : Json(); }

Json schedule_with_collectives(const GraphFile& file, const Order& order) {
  Json collectives = Json::array();
  for (const Flight& flight : flights(file, order)) {
    const bool is_timed = flight.overlap.communication_ns > 0;
    collectives.push(Json::object({{"nodes", order_data(std::array{flight.collective, flight.wait})},
                                   {"bytes", bytes_of(file.graph, flight.collective)},
                                   {"communication_ns", time_if(is_timed, flight.overlap.communication_ns)},
                                   {"exposed_ns", time_if(is_timed, flight.overlap.exposed_ns())}}));
  }
  return schedule_data(file.graph, order).set("collectives", std::move(collectives));
}

// Gives each result a row in the table, in the record and in the charts. The charts hold each distinct order once.
void add_results(const GraphFile& file, const std::vector<MethodResult>& results, CaseView& view) {
  std::vector<std::vector<std::string>> rows = {{"method", "peak bytes", "seconds", ""}};
  std::vector<Order> distinct;
  Json recorded = Json::array();
  Json charted = Json::array();
  for (const auto& [method, order, seconds, note] : results) {
    Json json = Json::object({{"method", method}});
    if (order) {
      double exposed = 0;
      const std::vector<Flight> all = flights(file, *order);
      for (const Flight& flight : all) exposed += flight.overlap.exposed_ns();
      const auto is_timed = [](const Flight& flight) { return flight.overlap.communication_ns > 0; };
      json.set("peak", oracle::Memory(file.graph).peak(*order));
      json.set("exposed_ns", time_if(all.empty() || std::ranges::any_of(all, is_timed), exposed));
      if (!std::ranges::contains(distinct, *order)) distinct.push_back(*order);
    }
    if (seconds) json.set("seconds", std::round(*seconds * 1e6) / 1e6);
    if (!note.empty()) json.set("note", note);
    rows.push_back(
        {display(method), order ? json.find("peak")->line() : "-", seconds ? text("{:.4f}", *seconds) : "-", note});
    charted.push(order ? Json(json).set("schedule", std::ranges::find(distinct, *order) - distinct.begin()) : json);
    recorded.push(order ? json.set("order", Json::list(names_of(file.graph, *order))) : json);
  }
  view.table = table(rows, "");
  if (file.graph.node_count() > kMostNodesOnPage) {
    view.notes.push_back(text("The page has no charts, since the graph has over {} nodes.", kMostNodesOnPage));
  } else {
    Json schedules = Json::array();
    for (const Order& order : distinct) schedules.push(schedule_with_collectives(file, order));
    view.charts = view.record;
    view.charts.set("graph", graph_data(file.graph)).set("methods", std::move(charted));
    view.charts.set("schedules", std::move(schedules));
  }
  view.record.set("methods", std::move(recorded));
}

// Adds graph.svg. Returns why it could not, or an empty string.
std::string draw(const std::string& dot, CaseView& view) {
  const TempFolder scratch;
  write_file(scratch.path() + "/graph.dot", dot);
  Process graphviz({{"/bin/sh", "-c", "exec dot -Tsvg graph.dot -o graph.svg"}, scratch.path()});
  std::string line;
  if (graphviz.receive(line, kDrawingSeconds, false) != Process::Event::kEnded)
    return text("Graphviz did not finish in {} s", kDrawingSeconds);
  if (graphviz.exit_code() == 127) return "Graphviz is not installed (there is no `dot` on PATH)";
  if (graphviz.exit_code() != 0 || !path_exists(scratch.path() + "/graph.svg"))
    return text("Graphviz {}: {}", graphviz.ending(), quoted(graphviz.stderr_tail()));
  view.files.push_back({"graph.svg", read_bytes(scratch.path() + "/graph.svg")});
  return "";
}

void add_listings(const Graph& graph, const Field& evidence, CaseView& view) {
  const std::string dot = dot_listing(graph, evidence.string("earlier", ""), evidence.string("later", ""));
  view.files = {{"nodes.txt", nodes_listing(graph)}, {"buffers.txt", buffers_listing(graph)}, {"graph.dot", dot}};
  const std::string obstacle = graph.node_count() > kMostNodesDrawn
                                   ? text("Graphviz is slow on over {} nodes", kMostNodesDrawn)
                                   : draw(dot, view);
  if (!obstacle.empty())
    view.notes.push_back(
        text("There is no graph.svg, since {}. `dot -Tsvg graph.dot -o graph.svg` makes it.", obstacle));
}

}  // namespace

CaseView view_graph(GraphFile given, const ViewOptions& options) {
  GraphTarget target(std::move(given), options.suite);
  const GraphFile& file = target.file();
  std::vector<MethodResult> results = run_methods(target, options.suite.methods);
  target.finish();

  std::vector<Order> hints;
  for (const MethodResult& result : results) {
    if (result.order) hints.push_back(*result.order);
  }
  const double start = now_seconds();
  oracle::Optimum optimum = oracle::optimum(file.graph, hints, {.seconds = options.solver_seconds});
  results.push_back({std::string(kOptimalMethod), std::move(optimum.order), now_seconds() - start,
                     optimum.proved ? "" : "The best found, not proved; --time gives it longer"});

  CaseView view = {.title = file.graph.labels().graph, .case_text = graph_text(file.graph, file.settings)};
  view.record = Json::object({{"graph", view.title},
                              {"nodes", file.graph.node_count()},
                              {"target", target.target().name()},
                              {"settings", file.settings.json()},
                              {"lower_bound", optimum.lower_bound},
                              {"proved", optimum.proved}});
  add_results(file, results, view);
  view.table += text("Lower bound: {} bytes\n\n", optimum.lower_bound);
  add_listings(file.graph, Field(options.evidence, "the finding's evidence"), view);
  return view;
}

}  // namespace peakfuzz::schedule
