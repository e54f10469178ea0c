#pragma once

#include "src/engine/suite_tools.h"

namespace peakfuzz::schedule {

const SuiteTools& suite_tools();

}  // namespace peakfuzz::schedule
