#include <algorithm>

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/suites/schedule/tools/graph_target.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::string path;
  TargetChoice choice;
  SuiteOptions options;
  line.one("GRAPH", path, "", "A graph file, or - for standard input").target(choice).settings(options).parse();
  options.target = choice.spec();
  schedule::GraphTarget target(schedule::read_graph(path), options);
  const schedule::Graph& graph = target.file().graph;
  const auto [peak, timeline] = estimate_graph(target);

  // The JSON is written as text, since a tree of a million steps would take more memory than the graph.
  const bool json = line.output.json;
  std::string out =
      json ? text(R"({{"peak": {}, "timeline": [)", peak)
           : text("Peak: {} bytes\n{:>8}  {:>16}  {:>16}  node\n", peak, "step", "after allocating", "after freeing");
  for (std::size_t step = 0; step < std::min(timeline.size(), graph.node_count()); ++step) {
    const auto [allocated, freed] = timeline[step];
    out += json ? text("{}[{}, {}]", step == 0 ? "" : ", ", allocated, freed)
                : text("{:>8}  {:>16}  {:>16}  {}{}\n", step, allocated, freed,
                       display(graph.name(static_cast<schedule::NodeId>(step))), allocated == peak ? "  <-- peak" : "");
  }
  if (json) out += "]}\n";
  print(out);
  return kClean;
}

}  // namespace

const Command kEstimateCommand = {"estimate", "Print a graph's peak and timeline", run,
                                  "estimate model.json.gz --json"};

}  // namespace peakfuzz
