#include "fuzz/target.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  return {.test_case = judge_methods,
          .methods = {"reorder_communication_preserving_peak_memory", "sink_waits_iterative", "simple_overlap"}};
}

}  // namespace peakfuzz
