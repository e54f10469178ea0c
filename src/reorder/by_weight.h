#pragma once

#include <cstdint>
#include <vector>

#include "src/graph/graph.h"

namespace peakfuzz {

struct Weighed {
  std::uint64_t weight = 0;
  NodeId node = kNoNode;
};

// Sorts in linear time, the lightest first. Ties keep their order.
void sort_by_weight(std::vector<Weighed>& items);

}  // namespace peakfuzz
