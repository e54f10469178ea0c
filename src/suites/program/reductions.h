#pragma once

#include <span>

#include "src/engine/suite.h"

namespace peakfuzz::program {

std::span<const Reduction> reductions();

}  // namespace peakfuzz::program
