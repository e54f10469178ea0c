#include "fuzz/target.h"
#include "src/suites/metadata/suite.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  static const auto kSuite = metadata_suite().make({});
  return {.test_bytes = [](std::string_view input) { read_and_judge(*kSuite, input); }};
}

}  // namespace peakfuzz
