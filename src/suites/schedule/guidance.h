#pragma once

#include <cstdint>
#include <vector>

#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {

// Adds numbers that stand for what a run meant, besides the code that it reached: how near each move came to its
// budget, changed last users, moves past the first node, the group's size, and the reason for stopping. A guided search
// keeps a case that shows a new one.
void add_features(const Run& run, std::vector<std::uint32_t>& features);

}  // namespace peakfuzz::schedule
