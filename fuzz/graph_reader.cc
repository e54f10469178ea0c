#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz::schedule {
namespace {

void read(std::string_view input) {
  const GraphFile file = parse_graph(read_text(as_file(input)), "input");
  try {
    const std::string written = graph_text(file.graph, file.settings);
    const GraphFile again = parse_graph(written, "written");
    require(graph_text(again.graph, again.settings) == written, "a graph survives being written and read");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  // Whatever the reader lets through must be safe for every method, and right.
  static const auto kSuite = suite_kind().make({});
  judge_methods(*kSuite, *make_case(file.graph, file.settings));
}

}  // namespace
}  // namespace peakfuzz::schedule

peakfuzz::FuzzTarget peakfuzz::fuzz_target() { return {.test_bytes = schedule::read}; }
