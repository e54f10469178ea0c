#pragma once

#include <string>

#include "src/engine/suite.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// What `diff` compares of a valid order.
Outcome outcome_of(const std::string& method, const Graph& graph, const Settings& settings, const Order& order);

}  // namespace peakfuzz::schedule
