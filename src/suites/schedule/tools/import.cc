#include "src/suites/schedule/tools/import.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/text.h"
#include "src/engine/triage.h"
#include "src/suites/compile/intake/logged_functions.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/schedule/intake/importer.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNameBytes = 120;
constexpr std::string_view kHowToLog =
    "Set torch._inductor.config.reorder_for_peak_memory_debug = True (PyTorch 2.10 or later), and "
    "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1, since a cached graph is never logged. On any release, "
    "TORCH_COMPILE_DEBUG=1 writes a folder to import, and `peakfuzz capture` records the most.";

// A name from a log may hold slashes or start with a dot, and must not lead out of our folder.
std::string file_stem(std::string_view name) {
  std::string stem;
  for (const unsigned char byte : name) {
    if (stem.size() >= kMostNameBytes && (byte & 0xC0) != 0x80) break;
    const bool plain = std::isalnum(byte) != 0 || byte >= 0x80 || (!stem.empty() && (byte == '-' || byte == '.'));
    stem += plain ? static_cast<char>(byte) : '_';
  }
  return stem.empty() ? "graph" : stem;
}

WrittenGraph write_graph(const intake::Imported& imported, const Settings& settings, const std::string& out) {
  const std::string path = unused_path(text("{}/{}", out, file_stem(imported.graph.labels().graph)), ".json");
  write_file(path, graph_text(imported.graph, imported.settings.overridden_by(settings)));
  return {path, imported.graph.node_count(), imported.source, imported.notes, imported.subgraph, imported.broken};
}

// The ranks of a run mostly log the same graphs, and each is written once.
std::vector<WrittenGraph> write_functions(const std::vector<intake::LoggedFxGraph>& graphs, const std::string& out,
                                          std::vector<std::string>& warnings) {
  constexpr std::size_t kMostNodes = 100;
  std::vector<WrittenGraph> written;
  std::set<std::string> seen;
  for (const auto& [name, source, printed] : graphs) {
    if (!seen.insert(printed).second) continue;
    const compile::LoggedFunctions functions = compile::functions_of_graph(printed, kMostNodes);
    const std::string left_out = intake::some_of({functions.left_out.begin(), functions.left_out.end()});
    std::vector<std::string> notes = {
        "A function has made-up data, and runs on the CPU, on at most two ranks.",
        "It is the graph as the log has it, so a fault of an earlier pass cannot show; `diagnose` sees those."};
    if (functions.has_smaller_sizes) notes.emplace_back("Its sizes were made small.");
    if (!left_out.empty()) notes.push_back(text("It lacks {}, whose results are inputs.", left_out));
    if (functions.parts.empty() && !left_out.empty())
      warnings.push_back(text("{}: a function can hold no operation of this graph, which has {}", source, left_out));
    for (const auto& [content, nodes] : functions.parts) {
      if (!seen.insert(content).second) continue;
      const std::string path = unused_path(text("{}/{}/{}", out, intake::kFunctionsFolder, file_stem(name)), ".json");
      make_folders(parent_folder(path));
      write_file(path, content);
      written.push_back({path, nodes, source, notes});
    }
  }
  return written;
}

// Runs the graphs of logged drifts on a PyTorch, since the native passes don't have its faults.
class DriftMinimizer {
 public:
  explicit DriftMinimizer(const ImportOptions& options) : options_(options) {}

  const std::string& target_error() const { return target_error_; }

  // Fills in `finding`, and returns the outcome.
  std::string run(WrittenDrift& written) {
    const std::string command =
        text("peakfuzz check {} --method {}", shell_word(written.graph_path), shell_word(written.drift.method));
    try {
      if (target_error_.empty()) return minimize_on_target(written, command);
    } catch (const HarnessError& error) {
      target_error_ = error.what();
    } catch (const InputError& error) {
      return text("Not minimized: {}.", error.what());
    }
    return text(
        "Not minimized, since no PyTorch could be run. With the one that wrote the log, run:\n  {} --python PATH",
        command);
  }

 private:
  std::string minimize_on_target(WrittenDrift& written, const std::string& command) {
    const std::string& path = written.graph_path;
    auto& [suite, judge] = running_[written.drift.method];
    if (judge == nullptr) {
      suite = suite_kind().make({.target = options_.target, .methods = {written.drift.method}});
      judge = suite->new_judge();
    }
    const CasePtr whole = suite->parse(read_text(path), display(path));
    Triage triage(*suite, {.context = {std::string(suite->name()), options_.target, {}, {path}}, .out = options_.out});
    for (Failure& failure : judge->judge(*whole, {.thorough = true})) {
      if (failure.cause.check != "drift") continue;
      triage.add(*judge, {whole, std::move(failure)}, {});
      const Finding finding = triage.finish(*judge).front();
      written.finding = finding.path;
      return text("This graph drifts on {} too. Minimized to {}: {}", judge->target_name(),
                  counted(finding.minimized.shown_by->nodes(), "node"), display(finding.path + "/report.txt"));
    }
    return text(
        "Not minimized: the graph does not drift on {}. The log lacks running times, settings and earlier moves. Try "
        "the settings of the run with:\n  {} --set NAME=VALUE",
        judge->target_name(), command);
  }

  const ImportOptions& options_;
  std::map<std::string, std::pair<std::unique_ptr<Suite>, std::unique_ptr<Judge>>> running_;  // By method.
  std::string target_error_;
};

std::string broken_edges_text(const WrittenGraph& graph) {
  constexpr std::size_t kMostShown = 20;
  if (graph.broken.empty()) return "";
  std::string out = text("\nThe compile that wrote {} broke {}:\n", graph.source, counted(graph.broken.size(), "edge"));
  for (const intake::BrokenEdge& edge : std::span(graph.broken).first(std::min(graph.broken.size(), kMostShown)))
    out += text("  {}{}, line {}: {}\n", edge.check, edge.hazard ? " (a hazard)" : "", edge.line, edge.headline());
  return out + text("To look for the pass at fault: peakfuzz check {} --python PATH\n", shell_word(graph.path));
}

}  // namespace

bool Import::shows_a_fault() const {
  return !ranks.differences.empty() || std::ranges::any_of(graphs, [](const WrittenGraph& graph) {
    return !std::ranges::all_of(graph.broken, &intake::BrokenEdge::hazard);
  });
}

std::string Import::description() const {
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
  std::vector<WrittenGraph> all = graphs;
  all.append_range(functions);
  for (const WrittenGraph& graph : all) {
    std::string marks;
    for (const std::string& note : graph.notes) {
      if (!std::ranges::contains(notes, note)) notes.push_back(note);
      marks += text("[{}]", std::ranges::find(notes, note) - notes.begin() + 1);
    }
    rows.push_back({display(graph.path),
                    counted(graph.nodes, "node") + (graph.subgraph.empty() ? "" : " of a subgraph"),
                    "from " + graph.source, marks});
  }
  std::string out =
      text("Imported {}{}.\n{}", counted(graphs.size(), "graph"),
           functions.empty() ? "" : " and " + counted(functions.size(), "function"), rows.empty() ? "" : table(rows));
  if (!notes.empty()) out += "\nWhat the sources could not tell:\n";
  for (std::size_t i = 0; i < notes.size(); ++i) out += text("  [{}] {}\n", i + 1, notes[i]);
  for (const WrittenGraph& graph : graphs) out += broken_edges_text(graph);
  if (ranks.compared != 0) {
    out += text("\nCompared the collectives of {} in {}{}\n", counted(ranks.ranks, "rank"),
                counted(ranks.compared, "graph"),
                ranks.differences.empty() ? ": they agree." : ". Ranks of one group that differ like this hang:");
  }
  for (const std::string& difference : ranks.differences) out += text("  rank-divergence: {}\n", difference);
  for (const std::string& gap : ranks.gaps) out += text("Not compared between the ranks: {}.\n", gap);
  for (const WrittenDrift& one : drifts)
    out += text("\n{}\n{}\nThis report is {}\n", one.drift.report(), one.outcome, display(one.report_path));
  return out;
}

Import import_graphs(const ImportOptions& options) {
  require_writable_folder(options.out);
  intake::Symbols symbols;
  Settings settings;
  for (const std::string& assignment : options.settings) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (name.size() < assignment.size() && name.size() > 1 && intake::whole_number(name.substr(1))) {
      symbols[name] =
          static_cast<Bytes>(parse_count("--set " + name, assignment.substr(name.size() + 1), 0, 1ULL << 62));
    } else {
      settings.assign(assignment);
    }
  }
  intake::ImportResult found;
  std::vector<std::string> sources;
  for (const std::string& path : options.paths) {
    intake::import_path(path, symbols, found);
    sources.push_back(source_name(path));
  }
  std::vector<WrittenGraph> functions = write_functions(found.fx_graphs, options.out, found.warnings);
  std::ranges::for_each(found.warnings, options.on_warning);
  Import result = {.functions = std::move(functions),
                   .ranks = intake::compare_logs(found.collectives),
                   .warnings = found.warnings,
                   .errors = found.errors};
  if (found.graphs.empty() && result.functions.empty() && found.drifts.empty() && result.ranks.compared == 0) {
    if (!result.errors.empty()) return result;
    result.errors.push_back(text("{}: {}. {}", join(sources, ", "),
                                 found.saw_trace_log ? "the log holds no whole graph"
                                                     : "no TORCH_TRACE log, simulator JSON or dump of the IR is here",
                                 kHowToLog));
    return result;
  }

  make_folders(options.out);
  for (const intake::Imported& graph : found.graphs) result.graphs.push_back(write_graph(graph, settings, options.out));
  DriftMinimizer minimizer(options);
  for (intake::Drift& drift : found.drifts) {
    WrittenDrift& written = result.drifts.emplace_back(std::move(drift));
    if (written.drift.before_move) {
      result.graphs.push_back(write_graph(*written.drift.before_move, settings, options.out));
      written.graph_path = result.graphs.back().path;
      written.outcome = minimizer.run(written);
    } else {
      written.outcome = text("Not minimized: the log lacks its graph ({}).", written.drift.why_no_graph);
    }
    written.report_path = unused_path(options.out + "/drift", ".txt");
    write_file(written.report_path, text("{}\n{}\n", written.drift.report(), written.outcome));
  }
  result.target_error = minimizer.target_error();
  const std::string notes = text("{}/{}", options.out, intake::kImportNotesFile);
  write_file(notes, (path_exists(notes) ? read_text(notes) + "\n" : "") + result.description());
  return result;
}

}  // namespace peakfuzz::schedule
