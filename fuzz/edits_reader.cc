#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/suites/metadata/suite.h"

namespace peakfuzz {
namespace {

void read(std::string_view input) {
  static const auto kSuite = metadata_suite().make({});
  const CasePtr parsed = kSuite->parse(decode_text(std::string(input), "input"), "input");
  try {
    require(kSuite->parse(parsed->text(), "written")->text() == parsed->text(),
            "a case survives being written and read");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  // Whatever the reader lets through must be safe for the updater and the queries, and right.
  judge_methods(*kSuite, *parsed);
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_bytes = read}; }

}  // namespace peakfuzz
