// Reductions that remove the nodes in [begin, end), each in its own way. The draft must have its graph's ids.
#pragma once

#include <cstddef>

#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {

// With their edges.
void drop_nodes(Draft& draft, std::size_t begin, std::size_t end);
// Whoever needed them needs what they needed.
void bypass_nodes(Draft& draft, std::size_t begin, std::size_t end);
// With their waits and members. Readers get the first buffer that the node read, which keeps Inductor's shapes.
void splice_out_nodes(Draft& draft, std::size_t begin, std::size_t end);
// With their waits and members. Their outputs become inputs.
void nodes_to_inputs(Draft& draft, std::size_t begin, std::size_t end);
void nodes_to_freeable_inputs(Draft& draft, std::size_t begin, std::size_t end);
// Each into the node before it.
void merge_nodes(Draft& draft, std::size_t begin, std::size_t end);

}  // namespace peakfuzz::schedule
