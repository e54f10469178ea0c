// The sizes and running times by which ranks differ: making them up, and reducing them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "src/base/random.h"
#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// The graph on that many ranks, with some of: uneven shards, dynamic shapes and noisy estimates.
Graph with_other_ranks(const Graph& graph, std::size_t ranks, Random& random);

// Gives every rank each node's median running time, the lower of two, as PyTorch's alignment does.
Graph with_aligned_runtimes(const Graph& graph);

// Inductor chains every collective to the one before, so ranks may rely on that. None if the graph has those edges.
std::optional<Graph> with_chained_collectives(const Graph& graph);

std::vector<RankEvidence::Difference> rank_differences(const Graph& graph, std::size_t rank, std::size_t other);

// Reductions. The places of the first are ranks, and those of the others are the buffers and then the nodes.
void drop_ranks(Draft& draft, std::size_t begin, std::size_t end);
void agree_on_figures(Draft& draft, std::size_t begin, std::size_t end);
// Rank 0 takes rank 1's figures outside the range. Together with agree_on_figures(), this always ends with ranks that
// differ in a single figure.
void differ_only_in_figures(Draft& draft, std::size_t begin, std::size_t end);

}  // namespace peakfuzz::schedule
