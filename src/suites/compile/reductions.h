#pragma once

#include <span>

#include "src/engine/suite.h"

namespace peakfuzz::compile {

std::span<const Reduction> reductions();

}  // namespace peakfuzz::compile
