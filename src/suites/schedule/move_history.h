#pragma once

#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

// Runs the request again, and gives the target's own account of the moves around the failure, for a page to step
// through: `start`, `total`, and `moves`, each with its whole order and timeline. Null if there is none, or the case is
// large.
Json move_history(Target& target, const Request& request, const Failure& failure);

}  // namespace peakfuzz::schedule
