#pragma once

#include <cstdint>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// Each node's place when the lightest come first, and the earlier of two that weigh the same.
IdVector<NodeId, std::uint32_t> places_by_weight(const IdVector<NodeId, std::uint64_t>& weights);

}  // namespace peakfuzz::schedule
