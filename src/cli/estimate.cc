#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/report/model_report.h"
#include "src/suites/schedule/tools/graph_target.h"
#include "src/suites/schedule/tools/suite_tools.h"

namespace peakfuzz {
namespace {

ExitCode estimate_capture(const std::string& folder, const Output& output) {
  std::vector<CompileFacts> compiles = schedule::suite_tools().describe_capture(folder);
  if (compiles.empty()) throw InputError(text("{}: the folder holds no capture", display(folder)));
  const std::string readable = "The estimated peaks, in bytes.\n\n" + estimates_text(compiles);
  Json listed = Json::array();
  for (CompileFacts& compile : compiles) listed.push(make_evidence(std::move(compile)));
  output.show(Json::object({{"compiles", std::move(listed)}}), readable);
  return kClean;
}

ExitCode run(CommandLine& line) {
  std::string path;
  TargetChoice choice;
  SuiteOptions options;
  line.one("GRAPH", path, "", "A graph file, - for standard input, or a capture")
      .target(choice)
      .settings(options)
      .parse();
  if (is_folder(path)) {
    TestOptions{.target = choice}.refuse_target_flags("the compiles of a capture are over, so no target runs");
    refuse_flag(!options.settings.empty(), "--set", "the compiles of a capture are over");
    return estimate_capture(path, line.output);
  }
  options.target = choice.spec();
  schedule::GraphTarget target(schedule::read_graph(path), options);
  const schedule::Graph& graph = target.file().graph;
  const auto [peak, timeline] = estimate_graph(target);

  // The JSON is written as text, since a tree of a million steps would take more memory than the graph.
  const bool json = line.output.json;
  std::string out = json ? text(R"({{"peak": {}, "timeline": [)", peak)
                         : text("Peak: {} bytes, in the order of the file\n{:>8}  {:>16}  {:>16}  node\n", peak, "step",
                                "after allocating", "after freeing");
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

const Command kEstimateCommand = {"estimate", "Print a graph's peak and timeline, or a capture's peak after each stage",
                                  run,
                                  "estimate model.json.gz --json\n"
                                  "estimate graphs"};

}  // namespace peakfuzz
