#pragma once

#include <string>
#include <vector>

#include "src/engine/failure.h"
#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// The body of report.txt: the graph, the settings, and the evidence laid out for a reader.
std::string failure_details(const Graph& graph, const Settings& settings, const Failure& failure,
                            const ReportEvidence& more, const std::vector<std::string>& notes);

}  // namespace peakfuzz::schedule
