// A fault of order needs a heuristic to choose the bad order, and often some unrelated part of the program is what
// tempts it. No single step removes that part. A slice keeps what happens to one storage, and tempts it afresh.
#pragma once

#include <cstddef>

#include "src/engine/suite.h"

namespace peakfuzz::program {

std::size_t count_slices(const Case& whole);
// Slice number `begin`, if the range holds just that one.
CasePtr slice(const Case& whole, std::size_t begin, std::size_t end);

}  // namespace peakfuzz::program
