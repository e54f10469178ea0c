// The `schedule` suite: graphs as a scheduler sees them, through the estimators and every reorder method.
#pragma once

#include "src/engine/suite.h"

namespace peakfuzz::schedule {

const SuiteKind& suite_kind();

}  // namespace peakfuzz::schedule
