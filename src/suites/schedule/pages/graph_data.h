// A graph and its orders, as a page's script wants them: nodes and buffers are numbers, and -1 is none. All the memory
// arithmetic is done here, by the oracle.
#pragma once

#include <span>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

// The bytes that count against a buffer, from the step of `since` to the one that frees it.
struct Holding {
  Bytes bytes = 0;
  NodeId since = kNoNode;  // For a member, the node that makes its tuple. None for an input.
};

IdVector<BufferId, Holding> holdings(const Graph& graph);

// A number of bytes. Past 2^53, where JavaScript's numbers round, it is a string.
Json exact_json(std::int64_t bytes);

Json graph_data(const Graph& graph);
Json order_data(std::span<const NodeId> order);
Json timeline_data(std::span<const Step> timeline);

// `order`, its `timeline`, and the node that each buffer is `freed_by`. It must be a permutation.
Json schedule_data(const Graph& graph, const Order& order);

// Whether `order` has each node once, after all that it reads. Otherwise its memory means nothing.
bool can_run(const Graph& graph, const Order& order);

}  // namespace peakfuzz::schedule
