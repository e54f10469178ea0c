// A libFuzzer target for a scheduler. docs/passes.md is the manual.
#pragma once

#include "peakfuzz/scheduler.h"

namespace peakfuzz::api {

// Call it from main(), whose arguments are libFuzzer's. Inputs are graph files, and mutations keep them valid. At a
// fault it prints the report and the minimized graph, and aborts.
[[noreturn]] void fuzz(const Scheduler& scheduler, int argc, char** argv);

}  // namespace peakfuzz::api
