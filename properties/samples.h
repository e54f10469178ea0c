// Cases for properties: how they are drawn, and the ways in which they shrink. None of it needs RapidCheck.
#pragma once

#include <cstddef>
#include <vector>

#include "src/base/random.h"
#include "src/engine/failure.h"
#include "src/engine/shrinks.h"
#include "src/engine/suite.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

struct Sample {
  CasePtr whole;

  const Graph& graph() const { return ScheduleCase::of(*whole).graph; }
  const Settings& settings() const { return ScheduleCase::of(*whole).settings; }
};

// From any family. One in three is mutated too, which reaches shapes that no family has.
Sample draw_sample(std::size_t most_nodes, Random& random);

// States sizes at random for some buffers, so that more may be freed than was allocated, or less.
Graph with_stated_sizes(const Graph& graph, Random& random);

// By the reductions of the schedule suite.
std::vector<Shrink> shrinks_of(const Case& whole);

}  // namespace peakfuzz::schedule
