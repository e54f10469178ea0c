#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/tools/graph_target.h"

namespace peakfuzz {
namespace {

Json json_of(const schedule::Reordering& result) {
  Json json;
  json.set("order", Json::list(result.order)).set("peak", result.peak).set("peak_before", result.peak_before);
  if (result.optimum) json.set("proved", result.optimum->proved).set("lower_bound", result.optimum->lower_bound);
  Json stops;
  for (const auto& [stop, node, blocker, exposed_before, exposed] : result.stops) {
    stops.push(Json::object({{"node", node},
                             {"moves", stop.moves},
                             {"grouped", stop.grouped},
                             {"reason", describe(stop.reason)},
                             {"blocker", blocker ? Json(*blocker) : Json()},
                             {"exposed_ns_before", exposed_before},
                             {"exposed_ns", exposed}}));
  }
  if (!stops.is_null()) json.set("stops", std::move(stops));
  return json;
}

std::string text_of(const schedule::Reordering& result) {
  std::string out = text("Peak: {} bytes, from {}\n", result.peak, result.peak_before);
  if (const auto& optimum = result.optimum) {
    out += optimum->proved ? "Proved: no order has a lower peak\n"
                           : text("Not proved: the least peak is at least {} bytes\n", optimum->lower_bound);
  }
  out += "Order:";
  for (const std::string& name : result.order) out += ' ' + display(name);
  std::vector<std::vector<std::string>> rows = {
      {"node", "moves", "grouped", "stopped by", "at", "exposed ns before", "after"}};
  for (const auto& [stop, node, blocker, exposed_before, exposed] : result.stops) {
    rows.push_back({display(node), std::to_string(stop.moves), std::to_string(stop.grouped),
                    std::string(describe(stop.reason)), blocker ? display(*blocker) : "-", Json(exposed_before).line(),
                    Json(exposed).line()});
  }
  return out + (result.stops.empty() ? "\n" : "\n\n" + table(rows, ""));
}

ExitCode run(CommandLine& line) {
  std::string path;
  TargetChoice choice;
  SuiteOptions options;
  double seconds = schedule::oracle::OptimumLimits().seconds;
  line.one("GRAPH", path, "", "A graph file, or - for standard input");
  line.names("--method", options.methods, "NAME", "A method, a pipeline A+B, or optimal");
  line.time(seconds, "How long optimal may search (default: 10s)").target(choice).settings(options).parse();
  if (options.methods.size() != 1) throw InputError("reorder needs one --method; join several as A+B");
  const std::string& method = options.methods.front();
  options.target = choice.spec();
  if (std::ranges::contains(split(method, '+'), schedule::kOptimalMethod)) {
    if (method.contains('+')) throw InputError("optimal searches all orders, so it can't be part of a pipeline");
    if (!options.target.is_native())
      throw InputError(
          "optimal is peakfuzz's own solver, and no method of a target; leave out --target, --python and --patch");
    if (!choice.plants.empty()) throw InputError("optimal has no planted faults; leave out --plant");
  } else if (!line.given("--time").empty()) {
    throw InputError("--time applies only to --method optimal");
  }
  schedule::GraphTarget target(schedule::read_graph(path), options);
  const schedule::Reordering result = reorder_graph(target, method, seconds);
  print(line.output.json ? json_of(result).line() + '\n' : text_of(result));
  return kClean;
}

}  // namespace

const Command kReorderCommand = {"reorder", "Print the order that a method gives a graph", run,
                                 "reorder model.json.gz --method lpmf\n"
                                 "reorder model.json.gz --method lpmf+simple_overlap --json"};

}  // namespace peakfuzz
