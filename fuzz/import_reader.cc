// Trace logs, IR dumps, simulator files and drift reports, which `import` tells apart by their content.
#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/importer.h"

namespace peakfuzz::schedule {
namespace {

void require_valid(const intake::Imported& imported) {
  try {
    parse_graph(graph_text(imported.graph, imported.settings), "written");
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

void read(std::string_view input) {
  intake::ImportResult result;
  intake::import_path(as_file(input), {}, result);
  for (const intake::Imported& imported : result.graphs) require_valid(imported);
  for (const intake::Drift& drift : result.drifts) {
    require(!drift.headline().empty() && !drift.report().empty(), "a drift can be told");
    if (drift.before_move) require_valid(*drift.before_move);
  }
  if (!result.errors.empty()) throw InputError(result.errors.front());
  if (result.graphs.empty() && result.drifts.empty()) throw InputError("nothing to import");
}

}  // namespace
}  // namespace peakfuzz::schedule

peakfuzz::FuzzTarget peakfuzz::fuzz_target() { return {.test_bytes = schedule::read}; }
