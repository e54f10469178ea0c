// Whether the ranks of a capture agree on their collectives, in the orders that their compiles really chose.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz::schedule::intake {

struct RankDifference {
  std::string symptom;
  std::string headline;
  std::string details;
  Json evidence;
  bool hazard = false;
  std::vector<std::string> graphs;  // The file of each rank that the headline names.
};

struct RankComparison {
  std::size_t most_ranks = 0;               // Of any one run.
  std::size_t compared = 0;                 // Graphs with collectives, each counted once for all its ranks.
  std::vector<RankDifference> differences;  // The first of each graph.
  std::vector<std::string> gaps;            // What could not be compared, and why.
};

// Each run of the capture is taken by itself.
RankComparison compare_ranks(const std::vector<Compile>& compiles);

}  // namespace peakfuzz::schedule::intake
