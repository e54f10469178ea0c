#pragma once

#include <span>

#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// The passes that take nodes out come first, since every later one then has less to try.
std::span<const Reduction> schedule_reductions();

std::span<const Rewrite> schedule_generalizations();

// See Suite::essence().
Cause schedule_essence(Cause minimized);

}  // namespace peakfuzz
