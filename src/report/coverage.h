#pragma once

#include <span>
#include <string>

#include "src/engine/tally.h"

namespace peakfuzz {

// "Reached 90 of 100 branches (90.0%) and ...".
std::string coverage_headline(std::span<const CoveragePoint> points);

// A table by function, then each line and branch with its source, marked as reached or not.
std::string coverage_report(const Tally& tally);

}  // namespace peakfuzz
