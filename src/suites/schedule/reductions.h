#pragma once

#include <span>

#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz::schedule {

// The passes that take nodes out come first, since every later one then has less to try.
std::span<const Reduction> reductions();

std::span<const Rewrite> generalizations();

// See Suite::canonical_cause().
Cause canonical_cause(Cause minimized);

}  // namespace peakfuzz::schedule
