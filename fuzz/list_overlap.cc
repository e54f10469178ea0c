#include "fuzz/target.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  return {.test_case = judge_methods, .methods = {"raise_comms", "sink_waits", "reorder_compute_for_overlap"}};
}

}  // namespace peakfuzz
