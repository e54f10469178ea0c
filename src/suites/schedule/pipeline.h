#pragma once

#include <string>
#include <vector>

#include "src/suites/schedule/case.h"
#include "src/suites/schedule/check_context.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

// PyTorch's default pipeline and its recommended one, as far as the target has all their stages.
std::vector<std::string> stock_pipelines(const Capabilities& target);

// Checks each stage against its own start, and the whole against the first (`pipeline-budget`). `beside_singles` says
// that each stage has had this very case on its own, so that only what is new is counted and reported.
void check_pipeline(CheckContext& context, const ScheduleCase& judged, const std::string& pipeline,
                    bool beside_singles);

}  // namespace peakfuzz::schedule
