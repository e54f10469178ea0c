// Every small graph over a few choices, numbered. Each node is compute, a collective or a wait, and makes one buffer of
// 1 or 3 bytes. It reads, follows (`after`) or ignores each earlier buffer, and may read a freeable input of 2 bytes.
// The last buffer may be returned. The starting order is part of a case, so no two of these are the same.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// 0 if there are too many to number.
std::uint64_t count_small_graphs(std::size_t nodes);

Graph small_graph(std::size_t nodes, std::uint64_t number);

}  // namespace peakfuzz::schedule
