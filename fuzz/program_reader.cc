#include "fuzz/target.h"
#include "src/base/error.h"
#include "src/suites/program/suite.h"

namespace peakfuzz {
namespace {

void read(std::string_view input) {
  static const auto kSuite = program_suite().make({});
  const CasePtr parsed = kSuite->parse(input, "input");
  try {
    require(kSuite->parse(parsed->text(), "written")->text() == parsed->text(),
            "a program survives being written and read");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  judge_methods(*kSuite, *parsed);
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_bytes = read}; }

}  // namespace peakfuzz
