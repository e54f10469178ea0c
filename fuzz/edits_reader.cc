#include "fuzz/target.h"
#include "src/suites/metadata/suite.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  static const auto kSuite = metadata::suite_kind().make({});
  return {.test_bytes = [](std::string_view input) { read_and_judge(*kSuite, input); }};
}

}  // namespace peakfuzz
