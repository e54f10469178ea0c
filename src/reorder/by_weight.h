#pragma once

#include <cstdint>
#include <vector>

#include "src/graph/graph.h"

namespace peakfuzz {

struct Weighed {
  std::uint64_t weight = 0;
  NodeId node = kNoNode;

  bool operator<(const Weighed& other) const {
    return weight != other.weight ? weight < other.weight : node < other.node;
  }
};

// Sorts in linear time, the lightest first. `items` must be in the order of their nodes, which ties keep.
void sort_by_weight(std::vector<Weighed>& items);

}  // namespace peakfuzz
