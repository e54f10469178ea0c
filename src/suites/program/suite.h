#pragma once

#include "src/engine/suite.h"

namespace peakfuzz::program {

const SuiteKind& suite_kind();

}  // namespace peakfuzz::program
