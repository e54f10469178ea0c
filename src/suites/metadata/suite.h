#pragma once

#include "src/engine/suite.h"

namespace peakfuzz {

// Typed graphs and rounds of edits, for incremental updates of tensor metadata.
const SuiteKind& metadata_suite();

}  // namespace peakfuzz
