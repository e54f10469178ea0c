#include "fuzz/target.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  return {.test_case = judge_methods, .methods = {"estimate", "lpmf", "bfs", "dfs", "reorder_for_peak_memory"}};
}

}  // namespace peakfuzz
