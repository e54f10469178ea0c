// The `schedule` suite: graphs as a scheduler sees them, through the estimators and every reorder method.
#pragma once

#include "src/engine/suite.h"

namespace peakfuzz {

const SuiteKind& schedule_suite();

}  // namespace peakfuzz
