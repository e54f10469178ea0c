#pragma once

#include <span>

#include "src/engine/suite.h"

namespace peakfuzz::metadata {

std::span<const Reduction> reductions();

}  // namespace peakfuzz::metadata
