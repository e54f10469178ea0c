#pragma once

#include <optional>

#include "src/engine/failure.h"
#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

// Runs the request again. Returns nothing if the target reports no moves, or the case is large.
std::optional<MoveHistory> move_history(Target& target, const Request& request, const Failure& failure);

}  // namespace peakfuzz::schedule
