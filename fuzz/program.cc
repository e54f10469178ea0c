#include "fuzz/target.h"
#include "src/suites/program/suite.h"

namespace peakfuzz {

FuzzTarget fuzz_target() { return {.test_case = judge_methods, .suite = &program::suite_kind()}; }

}  // namespace peakfuzz
