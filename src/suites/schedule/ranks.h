// rank-divergence: runs a method on each rank's own figures, and asks whether the resulting orders can all finish.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/check_context.h"

namespace peakfuzz::schedule {

// `methods` may hold pipelines. A case without ranks of its own gets `ranks` of them, which follow from its graph.
void check_ranks(CheckContext& context, const ScheduleCase& judged, std::span<const std::string> methods,
                 std::size_t ranks);

// The smallest changes of settings under which the case no longer diverges. Each was tried.
std::vector<Json> preventing_settings(CheckContext& context, const ScheduleCase& failing, const Failure& failure);

}  // namespace peakfuzz::schedule
