#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/triage.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/schedule/intake/importer.h"
#include "src/suites/schedule/intake/simulator.h"
#include "src/suites/suites.h"

namespace peakfuzz {
using namespace schedule;
namespace {

constexpr std::size_t kMostNameBytes = 120;
constexpr std::string_view kHowToLog =
    "Set torch._inductor.config.reorder_for_peak_memory_debug = True (PyTorch 2.10 or later), and "
    "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1, since a cached graph is never logged. On any release, "
    "TORCH_COMPILE_DEBUG=1 writes a folder to import, and `peakfuzz capture` records the most.";

// A name from a log must stay one name in our folder.
std::string file_stem(std::string_view name) {
  std::string stem;
  for (const unsigned char byte : name) {
    if (stem.size() >= kMostNameBytes && (byte & 0xC0) != 0x80) break;
    const bool plain = std::isalnum(byte) != 0 || byte >= 0x80 || (!stem.empty() && (byte == '-' || byte == '.'));
    stem += plain ? static_cast<char>(byte) : '_';
  }
  return stem.empty() ? "graph" : stem;
}

std::string unused_file(const std::string& stem, std::string_view suffix) {
  std::string path = text("{}{}", stem, suffix);
  for (int serial = 2; path_exists(path); ++serial) path = text("{}-{}{}", stem, serial, suffix);
  return path;
}

// What was written, for people and for programs.
class Account {
 public:
  Account(std::string out, const Settings& settings) : out_(std::move(out)), settings_(settings) {}

  std::string add_graph(const intake::Imported& imported) {
    const Graph& graph = imported.graph;
    std::string path = unused_file(text("{}/{}", out_, file_stem(graph.labels().graph)), ".json");
    write_file(path, graph_text(graph, imported.settings.overridden_by(settings_)));
    std::vector<std::string> marks;
    for (const std::string& note : imported.notes) {
      if (!std::ranges::contains(notes_, note)) notes_.push_back(note);
      marks.push_back(text("[{}]", std::ranges::find(notes_, note) - notes_.begin() + 1));
    }
    rows_.push_back({display(path), counted(graph.node_count(), "node"), "from " + imported.source, join(marks, "")});
    graphs_.push(Json::object({{"path", path},
                               {"nodes", graph.node_count()},
                               {"source", imported.source},
                               {"notes", Json::list(imported.notes)}}));
    return path;
  }

  // `outcome` says what became of minimizing it.
  void add_drift(const intake::Drift& drift, const std::string& graph, const std::string& finding,
                 const std::string& outcome) {
    const std::string path = unused_file(out_ + "/drift", ".txt");
    write_file(path, text("{}\n{}\n", drift.report(), outcome));
    reports_ += text("\n{}\n{}\nThis report is {}\n", drift.report(), outcome, display(path));
    const auto or_null = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
    drifts_.push(Json::object({{"method", drift.method},
                               {"check", "drift"},
                               {"headline", drift.headline()},
                               {"candidate", drift.candidate},
                               {"group", Json::list(drift.group)},
                               {"source", drift.source},
                               {"report", path},
                               {"graph", or_null(graph)},
                               {"finding", or_null(finding)},
                               {"outcome", outcome}}));
  }

  std::string readable() const {
    std::string out = text("Imported {}.\n{}", counted(rows_.size(), "graph"), rows_.empty() ? "" : table(rows_));
    if (!notes_.empty()) out += "\nWhat the sources could not tell:\n";
    for (std::size_t i = 0; i < notes_.size(); ++i) out += text("  [{}] {}\n", i + 1, notes_[i]);
    return out + reports_;
  }

  Json json() const { return Json::object({{"graphs", graphs_}, {"drifts", drifts_}}); }

 private:
  std::string out_;
  Settings settings_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::string> notes_;
  std::string reports_;
  Json graphs_ = Json::array();
  Json drifts_ = Json::array();
};

// Runs a logged drift's graph on a PyTorch, which alone has the fault.
class Minimizer {
 public:
  explicit Minimizer(const Options& options)
      : options_(options), target_(target_spec(options.target, options.verbose, {.target = "torch"})) {}

  // The finding's folder, if there is one, and a sentence.
  std::pair<std::string, std::string> run(const intake::Drift& drift, const std::string& path) {
    const std::string command = text("peakfuzz check {} --method {}", shell_word(path), shell_word(drift.method));
    try {
      if (failure_.empty()) return attempt(drift, path, command);
    } catch (const HarnessError& error) {
      failure_ = error.what();
    } catch (const InputError& error) {
      return {"", text("Not minimized: {}.", error.what())};
    }
    return {"", text("Not minimized, since no PyTorch could be run. With the one that wrote the log, run:\n  {} "
                     "--python PATH",
                     command)};
  }

  // Throws HarnessError if the user named a target, and it could not run.
  void finish() const {
    const TargetFlags& flags = options_.target;
    if (!failure_.empty() && !(flags.target.empty() && flags.python.empty() && flags.patches.empty()))
      throw HarnessError(failure_);
  }

 private:
  std::pair<std::string, std::string> attempt(const intake::Drift& drift, const std::string& path,
                                              const std::string& command) {
    auto& [suite, judge] = running_[drift.method];
    if (judge == nullptr) {
      suite = suite_named("schedule").make({.target = target_, .methods = {drift.method}});
      judge = suite->new_judge();
    }
    const CasePtr whole = suite->parse(read_text(path), display(path));
    Triage triage(*suite, {.context = {"schedule", target_, std::nullopt, {path}}, .out = out_folder(options_)});
    for (Failure& failure : judge->judge(*whole, {.thorough = true})) {
      if (failure.cause.check != "drift") continue;
      triage.add(*judge, {whole, std::move(failure)}, {});
      const Finding finding = triage.finish(*judge).front();
      return {finding.path,
              text("This graph drifts on {} too. Minimized to {}: {}", judge->target_name(),
                   counted(finding.minimized.shown_by->nodes(), "node"), display(finding.path + "/report.txt"))};
    }
    return {"", text("Not minimized: the graph does not drift on {}. The log lacks running times, settings and earlier "
                     "moves. Try the settings of the run with:\n  {} --set NAME=VALUE",
                     judge->target_name(), command)};
  }

  const Options& options_;
  TargetSpec target_;
  std::map<std::string, std::pair<std::unique_ptr<Suite>, std::unique_ptr<Judge>>> running_;  // By method.
  std::string failure_;
};

[[noreturn]] void refuse_empty(const Options& options, const intake::ImportResult& result) {
  std::vector<std::string> names;
  names.reserve(options.paths.size());
  for (const std::string& path : options.paths) names.push_back(source_name(path));
  throw InputError(text("{}: {}. {}", join(names, ", "),
                        result.saw_trace_log ? "the log holds no whole graph"
                                             : "no TORCH_TRACE log, simulator JSON or dump of the IR is here",
                        kHowToLog));
}

}  // namespace

ExitCode import_command(const Options& options) {
  if (options.out.empty()) throw InputError("import needs --out DIR");
  const std::string out = out_folder(options);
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
  Minimizer minimizer(options);
  intake::ImportResult result;
  for (const std::string& path : options.paths) intake::import_path(path, symbols, result);
  for (const std::string& warning : result.warnings) say(text("peakfuzz: warning: {}\n", warning));
  const bool found = !result.graphs.empty() || !result.drifts.empty();
  if (!found && result.errors.empty()) refuse_empty(options, result);

  if (found) {
    make_folders(out);
    Account account(out, settings);
    for (const intake::Imported& imported : result.graphs) account.add_graph(imported);
    for (const intake::Drift& drift : result.drifts) {
      const std::string graph = drift.before_move ? account.add_graph(*drift.before_move) : "";
      const auto [finding, outcome] =
          graph.empty()
              ? std::pair(std::string(), text("Not minimized: the log lacks its graph ({}).", drift.why_no_graph))
              : minimizer.run(drift, graph);
      account.add_drift(drift, graph, finding, outcome);
    }
    const std::string notes = text("{}/{}", out, intake::kImportNotesFile);
    write_file(notes, (path_exists(notes) ? read_text(notes) + "\n" : "") + account.readable());
    Json json = account.json();
    json.set("warnings", Json::list(result.warnings)).set("errors", Json::list(result.errors));
    if (options.json) print(json.pretty());
    options.json ? say(account.readable()) : print(account.readable());
  }
  if (!result.errors.empty()) throw InputError(join(result.errors, "\npeakfuzz: "));
  minimizer.finish();
  return kClean;
}

ExitCode export_command(const Options& options) {
  if (!options.output.empty()) require_writable_file(options.output);
  std::vector<std::string> losses;
  const std::string content = intake::simulator_text(read_graph(options.paths.front()).graph, losses);
  if (!losses.empty()) say(text("The simulator JSON has no place for this graph's {}.\n", join(losses, ", ")));
  if (options.output.empty()) {
    print(content);
  } else {
    write_file(options.output, content);
    if (options.json) print(Json::object({{"path", options.output}, {"lost", Json::list(losses)}}).pretty());
  }
  return kClean;
}

}  // namespace peakfuzz
