// Reductions that remove the nodes in [begin, end), each in its own way. The draft must have its graph's ids.
#pragma once

#include <cstddef>

#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {

// Drops the nodes and their edges.
void drop_nodes(Draft& draft, std::size_t begin, std::size_t end);
// Their successors inherit their edges.
void bypass_nodes(Draft& draft, std::size_t begin, std::size_t end);
// Their waits and members go too. Readers get the first buffer that the node read, which keeps Inductor's shapes.
void splice_out_nodes(Draft& draft, std::size_t begin, std::size_t end);
// Their waits and members go too, and their outputs become inputs.
void nodes_to_inputs(Draft& draft, std::size_t begin, std::size_t end);
void nodes_to_freeable_inputs(Draft& draft, std::size_t begin, std::size_t end);
// Merges each node into the one before it.
void merge_nodes(Draft& draft, std::size_t begin, std::size_t end);

}  // namespace peakfuzz::schedule
