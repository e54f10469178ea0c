// Finds the graphs in what PyTorch leaves behind. A file's content, not its name, says what it is.
#pragma once

#include <string>
#include <vector>

#include "src/suites/schedule/intake/drift.h"
#include "src/suites/schedule/intake/imported.h"
#include "src/suites/schedule/intake/logged_collectives.h"
#include "src/suites/schedule/intake/shapes.h"

namespace peakfuzz::schedule::intake {

// An FX graph of a log, as it was printed.
struct LoggedFxGraph {
  std::string name;
  std::string source;
  std::string printed;
};

struct ImportResult {
  std::vector<Imported> graphs;
  std::vector<LoggedFxGraph> fx_graphs;
  std::vector<Drift> drifts;
  std::vector<LoggedCollectives> collectives;
  std::vector<std::string> warnings;
  std::vector<std::string> errors;  // Each names a place at which a graph could not be read.
  bool saw_trace_log = false;
};

// Adds what is in a file, a folder, or standard input for "-". `symbols` overrides the sizes of dynamic shapes.
void import_path(const std::string& path, const Symbols& symbols, ImportResult& result);

}  // namespace peakfuzz::schedule::intake
