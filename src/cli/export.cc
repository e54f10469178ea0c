#include <filesystem>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/outputs.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/simulator.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::string path;
  std::string output = "-";
  line.one("GRAPH", path, "", "A graph file, or - for standard input");
  line.one("-o,--output,--out", output, "FILE", "Write it there, gzipped if the name ends in .gz").parse();
  require_writable_file(output);
  if (std::error_code absent; std::filesystem::equivalent(path, output, absent))
    throw InputError(text("-o: {} is the graph itself, and must not be replaced", display(output)));
  refuse_other_format(output, "");
  std::vector<std::string> losses;
  const std::string content = schedule::intake::simulator_text(schedule::read_graph(path).graph, losses);
  if (!losses.empty()) say(text("The simulator JSON has no place for this graph's {}.\n", join(losses, ", ")));
  write_file(output, content);
  if (line.output.json && output != "-") print(Json::object({{"path", output}, {"lost", Json::list(losses)}}).pretty());
  return kClean;
}

}  // namespace

const Command kExportCommand = {"export", "Print a graph as the JSON of PyTorch's memory simulator", run,
                                "export model.json.gz -o simulator.json"};

}  // namespace peakfuzz
