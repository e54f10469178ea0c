#pragma once

#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/graph/answer.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {

// Runs the request again, and gives the target's own account of the moves around the failure, for a page to step
// through: `start`, `total`, and `moves`, each with its whole order and timeline. Null if there is none, or the case is
// large.
Json move_history(Target& target, const Request& request, const Failure& failure);

}  // namespace peakfuzz
