// rank-divergence: runs a method on each rank's own figures, and asks whether the resulting orders can all finish.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/suites/schedule/bench.h"
#include "src/suites/schedule/case.h"

namespace peakfuzz {

// `methods` may hold pipelines. A case without ranks of its own gets `ranks` of them, which follow from its graph.
void check_ranks(Bench& bench, const ScheduleCase& judged, std::span<const std::string> methods, std::size_t ranks);

// The smallest changes of settings under which the case no longer diverges: [{name: value}]. Each was tried.
Json preventing_settings(Bench& bench, const ScheduleCase& failing, const Failure& failure);

}  // namespace peakfuzz
