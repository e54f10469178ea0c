#pragma once

#include "src/engine/suite_tools.h"
#include "src/engine/summary.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// A fault in a capture is a fact about a compile that is over, so it becomes a finding without being minimized.
void add_capture_check(const CaptureCheck& captured, const Suite& suite, const TestOptions& test,
                       const FindingFiles& files, Summary& summary);

}  // namespace peakfuzz
