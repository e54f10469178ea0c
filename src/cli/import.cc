#include "src/suites/schedule/tools/import.h"

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

Json json_of(const schedule::Import& result) {
  Json graphs = Json::array();
  Json broken = Json::array();
  for (const auto& [path, nodes, source, notes, subgraph, edges] : result.graphs) {
    graphs.push(Json::object({{"path", path},
                              {"nodes", nodes},
                              {"source", source},
                              {"subgraph", or_null(subgraph)},
                              {"notes", Json::list(notes)}}));
    for (const schedule::intake::BrokenEdge& edge : edges) {
      broken.push(Json::object({{"check", edge.check},
                                {"hazard", edge.hazard},
                                {"headline", edge.headline()},
                                {"earlier", edge.earlier},
                                {"later", edge.later},
                                {"through", edge.through},
                                {"source", source},
                                {"line", edge.line},
                                {"graph", path}}));
    }
  }
  Json drifts = Json::array();
  for (const auto& [drift, report_path, graph_path, finding, outcome] : result.drifts) {
    drifts.push(Json::object({{"method", drift.method},
                              {"check", "drift"},
                              {"headline", drift.headline()},
                              {"candidate", drift.candidate},
                              {"group", Json::list(drift.group)},
                              {"source", drift.source},
                              {"report", report_path},
                              {"graph", or_null(graph_path)},
                              {"finding", or_null(finding)},
                              {"outcome", outcome}}));
  }
  Json functions = Json::array();
  for (const schedule::WrittenGraph& one : result.functions) {
    functions.push(Json::object(
        {{"path", one.path}, {"nodes", one.nodes}, {"source", one.source}, {"notes", Json::list(one.notes)}}));
  }
  Json json =
      Json::object({{"graphs", graphs}, {"functions", functions}, {"drifts", drifts}, {"broken_edges", broken}});
  json.set("rank_divergences", Json::list(result.ranks.differences)).set("graphs_compared", result.ranks.compared);
  return json.set("warnings", Json::list(result.warnings)).set("errors", Json::list(result.errors));
}

ExitCode run(CommandLine& line) {
  schedule::ImportOptions options;
  TargetChoice target;
  line.many("FILE_OR_DIR", options.paths, "",
            "A TORCH_TRACE log, simulator JSON, ir_*_fusion.txt, a folder of them, or -");
  line.out(options.out, "Gets the graphs, and import.txt");
  line.many("--set", options.settings, "NAME=VALUE", "A dynamic size such as s77, or a setting that the run had");
  line.one("--python", target.python, "PATH", "The PyTorch on which to minimize a logged drift");
  line.many("--patch", target.patches, "FILE", "A Python file to run first, a diff, or a checkout of PyTorch");
  line.flag("--verbose", target.verbose, "Show what that PyTorch writes to standard error").parse();
  if (options.out.empty()) throw InputError("import needs --out DIR");
  options.target = target.spec(options.target);
  options.on_warning = [](const std::string& warning) { say(text("peakfuzz: warning: {}\n", warning)); };
  const schedule::Import result = schedule::import_graphs(options);
  if (!result.graphs.empty() || !result.functions.empty() || !result.drifts.empty() || result.ranks.compared != 0)
    line.output.show(json_of(result), result.description());
  if (!result.errors.empty()) throw InputError(join(result.errors, "\npeakfuzz: "));
  // Importing needs no PyTorch, so it is only an error that none ran if the user named one.
  if (!result.target_error.empty() && !(target.python.empty() && target.patches.empty()))
    throw HarnessError(result.target_error);
  return result.shows_a_fault() ? kFindings : kClean;
}

}  // namespace

const Command kImportCommand = {"import", "Turn PyTorch's logs and debug folders into graph files", run,
                                "import trace-logs --out graphs\n"
                                "import torch_compile_debug --out graphs\n"
                                "import drift.log --out graphs --python .venv/bin/python"};

}  // namespace peakfuzz
