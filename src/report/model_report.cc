#include "src/report/model_report.h"

#include <algorithm>
#include <span>

#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {

std::string graphs_text(const ModelFacts& model) {
  if (model.graphs.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"", "starts at", "operations", "verdict", "eager peak", "compiled peak", "raised most by"}};
  for (const GraphFacts& graph : model.graphs) {
    NamedBytes rise;
    for (const CompileFacts& compile : graph.compiles) {
      if (compile.largest_rise && compile.largest_rise->bytes > rise.bytes) rise = *compile.largest_rise;
    }
    rows.push_back(
        {graph.name, graph.source.empty() ? "" : display(file_name(graph.source)), std::to_string(graph.operations),
         graph.verdict, graph.memory ? counted(graph.memory->eager, "byte") : "-",
         graph.memory ? counted(graph.memory->compiled, "byte") : "-", rise.name.empty() ? "-" : display(rise.name)});
  }
  for (const auto& [rank, eager, compiled] : model.steps) {
    if (model.graphs.size() == model.steps.size()) break;
    rows.push_back({model.steps.size() > 1 ? text("all of rank {} in a step", rank) : "all in a step", "", "", "",
                    counted(eager, "byte"), counted(compiled, "byte"), ""});
  }
  return table(rows, "") + '\n';
}

std::string estimates_text(const std::vector<CompileFacts>& compiles) {
  constexpr std::size_t kMostModules = 8;
  std::string out;
  for (const CompileFacts& compile : compiles) {
    out += text("{}{}:\n", out.empty() ? "" : "\n", display(compile.folder));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [stage, bytes] : compile.estimates) {
      const bool rises = compile.largest_rise && compile.largest_rise->name == stage;
      rows.push_back({"after " + display(stage), std::to_string(bytes), rises ? "<-- raises it most" : ""});
    }
    out += rows.empty() ? "  No estimate: the compile did not end, or has no nodes.\n" : table(rows);
    rows.clear();
    for (const auto& [module, bytes] : std::span(compile.alive).first(std::min(compile.alive.size(), kMostModules)))
      rows.push_back({display(module), std::to_string(bytes)});
    if (!rows.empty()) out += "  Alive at the peak of the final order:\n" + table(rows, "    ");
  }
  return out;
}

}  // namespace peakfuzz
