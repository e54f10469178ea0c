#include "fuzz/target.h"
#include "src/suites/metadata/suite.h"

namespace peakfuzz {

FuzzTarget fuzz_target() { return {.test_case = judge_methods, .suite = &metadata::suite_kind()}; }

}  // namespace peakfuzz
