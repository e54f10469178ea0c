#include "src/suites/schedule/memory/estimate.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/graph_tool.h"

namespace peakfuzz {
using namespace schedule;

ExitCode estimate_command(const Options& options) {
  GraphTool tool(options);
  const Graph& graph = tool.graph();
  const Answer answer = tool.ask(graph, kEstimateMethod);
  tool.finish();
  const auto pairs =
      std::ranges::find_if(answer.estimates, [](const Estimate& one) { return one.timeline.has_value(); });
  if (pairs == answer.estimates.end()) throw HarnessError("the target has no estimator that gives a timeline");
  const Timeline timeline = pairs->timeline.value_or(Timeline());
  const Bytes peak = pairs->peak.value_or(peak_of(timeline));

  // As text, since a tree of a million steps would take more memory than the graph.
  std::string out = options.json ? text(R"({{"peak": {}, "timeline": [)", peak)
                                 : text("Peak: {} bytes\n{:>8}  {:>16}  {:>16}  node\n", peak, "step",
                                        "after allocating", "after freeing");
  for (std::size_t step = 0; step < std::min(timeline.size(), graph.node_count()); ++step) {
    const auto [allocated, freed] = timeline[step];
    out += options.json ? text("{}[{}, {}]", step == 0 ? "" : ", ", allocated, freed)
                        : text("{:>8}  {:>16}  {:>16}  {}{}\n", step, allocated, freed,
                               display(graph.name(static_cast<NodeId>(step))), allocated == peak ? "  <-- peak" : "");
  }
  if (options.json) out += "]}\n";
  print(out);
  return kClean;
}

}  // namespace peakfuzz
