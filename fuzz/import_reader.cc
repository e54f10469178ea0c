// Trace logs, IR dumps, simulator files and drift reports, which `import` tells apart by their content.
#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/graph/graph_file.h"
#include "src/intake/importer.h"

namespace peakfuzz {
namespace {

void require_valid(const intake::Imported& imported) {
  try {
    parse_graph(graph_text(imported.graph, imported.settings), "written");
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

void read(std::string_view input) {
  intake::Harvest harvest;
  intake::import_path(as_file(input), {}, harvest);
  for (const intake::Imported& imported : harvest.graphs) require_valid(imported);
  for (const intake::Drift& drift : harvest.drifts) {
    require(!drift.headline().empty() && !drift.report().empty(), "a drift can be told");
    if (drift.before_move) require_valid(*drift.before_move);
  }
  if (!harvest.errors.empty()) throw InputError(harvest.errors.front());
  if (harvest.graphs.empty() && harvest.drifts.empty()) throw InputError("nothing to import");
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_bytes = read}; }

}  // namespace peakfuzz
