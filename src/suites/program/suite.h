#pragma once

#include "src/engine/suite.h"

namespace peakfuzz {

const SuiteKind& program_suite();

}  // namespace peakfuzz
