// `import`: turns what PyTorch logged into graph files, and minimizes each drift that a log reports.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "src/engine/target_spec.h"
#include "src/suites/schedule/intake/drift.h"
#include "src/suites/schedule/intake/logged_collectives.h"

namespace peakfuzz::schedule {

struct ImportOptions {
  std::vector<std::string> paths;
  std::string out;
  std::vector<std::string> settings;        // NAME=VALUE, for a setting or for a dynamic size such as s77.
  TargetSpec target = {.target = "torch"};  // Where drifts are minimized.
  std::function<void(const std::string&)> on_warning = [](const std::string&) {};
};

struct WrittenGraph {
  std::string path;
  std::size_t nodes = 0;
  std::string source;
  std::vector<std::string> notes;  // What the source could not tell.
  std::string subgraph;
  std::vector<intake::BrokenEdge> broken;
};

struct WrittenDrift {
  intake::Drift drift;
  std::string report_path;
  std::string graph_path;  // Empty if the log lacks the graph.
  std::string finding;     // Its folder. Empty if it was not minimized.
  std::string outcome;     // A sentence that says what became of minimizing it.
};

struct Import {
  std::vector<WrittenGraph> graphs;
  std::vector<WrittenGraph> functions;  // Cases of the compile suite, from a log's FX graphs.
  std::vector<WrittenDrift> drifts;
  intake::LoggedRanks ranks;
  std::vector<std::string> warnings;
  std::vector<std::string> errors;  // Why some graph, or any at all, could not be read. The rest are written.
  std::string target_error;         // Why the target could not run, if a drift needed it.

  // Whether a dump's order breaks an edge that no setting lets it break, or logged ranks disagree.
  bool shows_a_fault() const;
  // What is appended to import.txt.
  std::string description() const;
};

// Throws InputError for a bad setting.
Import import_graphs(const ImportOptions& options);

}  // namespace peakfuzz::schedule
