// What a run records beside its cases: a summary.json, or a capture's compile.json.
#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/merger.h"
#include "src/report/ci_formats.h"
#include "src/report/run_report.h"
#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz {
namespace {

void read(std::string_view input) {
  if (schedule::intake::read_compile(as_file(input))) return;
  const Json summary = parse_json(input, "input");
  Merger merger;
  for (int copy = 0; copy < 2; ++copy) merger.add_run(Field(summary, "input"), as_file(input), "run");
  try {
    const Json merged = merger.summary();
    Merger().add_run(Field(merged, "merged"), as_file(input), "all");
    const RunReport run = RunReport::of(merged);
    require(!junit_xml(run).empty() && !markdown_summary(run).empty(), "a merged run can be told");
    parse_json(sarif_log(run, "/"), "the SARIF log");
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_bytes = read}; }

}  // namespace peakfuzz
