#pragma once

#include "src/engine/suite_tools.h"

namespace peakfuzz::compile {

const SuiteTools& suite_tools();

}  // namespace peakfuzz::compile
