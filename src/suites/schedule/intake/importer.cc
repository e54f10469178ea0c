#include "src/suites/schedule/intake/importer.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "src/base/activity.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/ir_dump.h"
#include "src/suites/schedule/intake/scan.h"
#include "src/suites/schedule/intake/simulator.h"
#include "src/suites/schedule/intake/trace_log.h"

namespace peakfuzz::schedule::intake {
namespace {

constexpr std::string_view kNodesArtifact = "scheduler_nodes_before_comm_overlap";

// Without the lines of other programs that also start with a tab, as those of a Java stack trace do.
std::string json_lines(std::string_view payload) {
  std::string kept;
  Lines lines({payload});
  for (std::string_view line; lines.next(line); kept += '\n') {
    const std::string_view bare = trimmed(line);
    const bool closes = bare.starts_with('}') || bare.starts_with(']');
    const bool is_of_a_list = bare == "[" || bare == "[]" || bare.starts_with("[\"") || bare.starts_with("null");
    if (closes || is_of_a_list || bare.starts_with('"') || bare == "{" || bare.starts_with("{\"")) kept += line;
  }
  return kept;
}

// The method, if the text holds the name of a recompute error.
std::string_view drifting_method(std::string_view name) {
  name = name.substr(0, name.find(kDriftSuffix));
  return name.substr(name.find_last_of(" :]/") + 1);
}

class FileImporter {
 public:
  FileImporter(const std::string& path, const Symbols& symbols, ImportResult& result)
      : path_(path), source_(source_name(path)), symbols_(symbols), result_(result) {}

  // A file that the user did not name, but that lies in a folder, is only parsed if it looks like one of the formats.
  void read(const FileContent& file, bool named) {
    const std::string_view content = file.bytes;
    const Passage whole = {content, source_};
    const Activity importing("importing " + source_);
    const LogExtent log = read_artifacts(whole, [&](const Artifact& artifact) { take(artifact); });
    if (log.records != 0) {
      result_.saw_trace_log = true;
      if (!warned_ && (file.cut_short || log.ends_in_a_record)) warn_cut_short("");
      return;
    }
    if (read_printed_drifts(whole)) return;
    const bool is_json = trimmed(content).starts_with('{');
    if (is_json && content.contains(quoted(kGraphFormat)) && named) {
      or_record_error([&] {
        GraphFile ours = parse_graph(content, source_);
        result_.graphs.push_back({std::move(ours.graph), source_, {}, ours.settings});
      });
    } else if (is_json && (named || content.contains("\"buffer_names\""))) {
      or_record_error([&] { result_.graphs.push_back(parse_simulator(content, stem(), source_)); });
    } else if (has_ir_nodes(content)) {
      or_record_error([&] {
        if (file.cut_short) throw InputError(text("{}: cut short", source_));
        read_dump(whole);
      });
    }
  }

 private:
  template <class Work>
  void or_record_error(Work work) {
    try {
      work();
    } catch (const InputError& error) {
      result_.errors.emplace_back(error.what());
    }
  }

  std::string stem() const {
    std::string name = path_ == "-" ? "graph" : file_name(path_);
    for (const std::string_view suffix : {".gz", ".json", ".txt", ".log"}) {
      if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
    }
    return name;
  }

  void warn_cut_short(std::string_view where) {
    result_.warnings.push_back(text("{} is cut short{}; the graphs that are whole were read", source_, where));
    warned_ = true;
  }

  Hints hints_beside() const {
    Hints hints = {symbols_};
    for (const char* name : {"fx_graph_runnable.py", "fx_graph_transformed.py", "fx_graph_readable.py"}) {
      const std::string sibling = text("{}/{}", parent_folder(path_), name);
      if (path_ != "-" && path_exists(sibling)) hints.learn(read_text(sibling));
    }
    if (const std::string code = parent_folder(path_) + "/output_code.py"; path_ != "-" && path_exists(code))
      hints.learn_returned(read_text(code));
    return hints;
  }

  void read_dump(const Passage& whole) {
    // Each graph's folder in torch_compile_debug has files of the same two names.
    const std::string folder = file_name(parent_folder(path_));
    const bool is_usual = stem().starts_with("ir_p") && !folder.empty() && !folder.starts_with('.');
    Imported imported = graph_with_every_edge(parse_ir_dump(whole, hints_beside()),
                                              is_usual ? folder + "-" + stem().substr(3) : stem());
    if (stem().contains("post_fusion"))
      imported.notes.emplace_back("ir_post_fusion.txt has the order that the reorder passes chose, not their input.");
    if (!imported.subgraph.empty()) {
      result_.warnings.push_back(
          text("{} holds only the subgraph {}, and not the model: Inductor writes each branch, loop body or region "
               "over the model's dump. `peakfuzz capture` records them all",
               source_, display(imported.subgraph)));
    }
    result_.graphs.push_back(std::move(imported));
  }

  // A drift report also turns up outside a trace log: PyTorch prints it, and tlparse gives it a file of its own.
  bool read_printed_drifts(const Passage& whole) {
    if (file_name(path_).contains(kDriftSuffix) && trimmed(whole.text).starts_with("ITERATIVE ")) {
      or_record_error([&] { add_drift(whole, drifting_method(file_name(path_)), hints_beside(), "", stem()); });
      return true;
    }
    const std::string heading = text("{}:", kDriftSuffix);
    if (!whole.text.contains(heading)) return false;
    const Hints hints = hints_beside();
    Lines lines(whole);
    for (std::string_view line; lines.next(line);) {
      if (!trimmed(line).ends_with(heading)) continue;
      const Passage report = {lines.rest().substr(0, lines.rest().find(heading)), source_, lines.number() + 1};
      or_record_error([&] { add_drift(report, drifting_method(line), hints, "", stem() + "-drift"); });
    }
    return true;
  }

  // Once the figures are wrong they stay wrong, so only the first complaint about a graph tells anything.
  void add_drift(const Passage& report, std::string_view method, const Hints& hints, const std::string& compile,
                 const std::string& name) {
    Drift drift = parse_drift(report, method, hints, name);
    std::vector<std::string> nodes;
    nodes.reserve(drift.rows.size());
    for (const Drift::Row& row : drift.rows) nodes.push_back(row.node);
    std::ranges::sort(nodes);
    const std::string key = text("{} {} {}", compile, method, join(nodes, " "));
    if (const auto [first, is_new] = first_drifts_.emplace(key, result_.drifts.size()); !is_new) {
      ++result_.drifts[first->second].later;
      return;
    }
    result_.drifts.push_back(std::move(drift));
  }

  void take(const Artifact& artifact) {
    const std::string rank = artifact.rank ? text("rank{}-", *artifact.rank) : "";
    // Each compile logs fx_graph_runnable first, so the hints of the compile before end there.
    if (artifact.name == "fx_graph_runnable" || !hints_.contains(rank)) hints_[rank] = {symbols_};
    Hints& hints = hints_[rank];
    if (artifact.name == "fx_graph_runnable" || artifact.name.ends_with("post_grad_graph"))
      hints.learn(artifact.payload);

    const Passage payload = {artifact.payload, source_, artifact.line + 1};
    const std::string place = text("{}:{}", source_, artifact.line);
    std::string compile = artifact.compile.empty() ? rank : text("{}frame{}-", rank, artifact.compile);
    std::ranges::replace(compile, '/', '.');
    // Where a log has the graph from before the post-grad passes too, that one is taken, so that they run on it again.
    const bool is_before = artifact.name == "before_post_grad_graph";
    if (artifact.name.ends_with("post_grad_graph") && artifact.payload.contains(" return ")) {
      if (!std::exchange(has_taken_graph_[rank], is_before) || is_before)
        result_.fx_graphs.push_back({compile + "post_grad", place, artifact.payload});
    }
    try {
      if (artifact.name.ends_with("_fused")) {
        result_.graphs.push_back(parse_simulator(json_lines(artifact.payload), rank + artifact.name, place));
        return;  // JSON that parses was not cut short, even if its checksum differs because somebody edited it.
      } else if (artifact.name.ends_with(kDriftSuffix)) {
        add_drift(payload, drifting_method(artifact.name), hints, compile, compile + "drift");
      } else if (artifact.name == "inductor_collective_schedule") {
        Artifact listed = artifact;
        listed.payload = json_lines(artifact.payload);
        result_.collectives.push_back(read_collectives(listed, source_));
      } else if (artifact.name == kNodesArtifact && !artifact.cut_short && !trimmed(artifact.payload).empty()) {
        result_.graphs.push_back(graph_with_every_edge(parse_ir_dump(payload, hints), compile + "before_overlap"));
        result_.graphs.back().source = place;
      }
    } catch (const InputError& error) {
      if (!artifact.cut_short) result_.errors.emplace_back(error.what());
    }
    if (artifact.cut_short) warn_cut_short(text(" in {}, from line {}", display(artifact.name), artifact.line));
  }

  const std::string& path_;
  std::string source_;
  const Symbols& symbols_;
  ImportResult& result_;
  std::map<std::string, Hints> hints_;           // By rank.
  std::map<std::string, bool> has_taken_graph_;  // Likewise.
  std::map<std::string, std::size_t> first_drifts_;
  bool warned_ = false;
};

FileContent read_log(const std::string& path) {
  // Looking into a pipe would take its bytes.
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent) &&
                              read_file(path, {.gunzip = false, .first_bytes = 4}).bytes.starts_with("PK\3\4"))
    throw InputError(text("{}: `import` does not open zip files; unpack it first", display(path)));
  return read_partial_text(path);
}

}  // namespace

void import_path(const std::string& path, const Symbols& symbols, ImportResult& result) {
  if (!is_folder(path)) {
    FileImporter(path, symbols, result).read(read_log(path), true);
    return;
  }
  for (const std::string& file : files_under(path)) {
    if (file.ends_with(".py") || file.ends_with(".html")) continue;
    try {
      FileImporter(file, symbols, result).read(read_log(file), false);
    } catch (const InputError& error) {
      result.warnings.push_back(text("passed over {}", error.what()));
    }
  }
}

}  // namespace peakfuzz::schedule::intake
