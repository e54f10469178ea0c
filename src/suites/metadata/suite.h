#pragma once

#include "src/engine/suite.h"

namespace peakfuzz::metadata {

// Typed graphs and rounds of edits, for incremental updates of tensor metadata.
const SuiteKind& suite_kind();

}  // namespace peakfuzz::metadata
