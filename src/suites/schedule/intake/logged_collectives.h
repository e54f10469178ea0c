// The collectives that each rank's TORCH_TRACE log lists for each graph. A log names neither groups nor sizes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/suites/schedule/intake/trace_log.h"

namespace peakfuzz::schedule::intake {

struct LoggedCollectives {
  std::string source;
  std::size_t line = 0;
  std::int64_t rank = 0;
  std::string compile;
  std::vector<std::string> calls;  // Without waits, sends and receives.
};

// Throws InputError.
LoggedCollectives read_collectives(const Artifact& artifact, const std::string& source);

struct LoggedRanks {
  std::size_t ranks = 0;
  std::size_t compared = 0;              // Graphs, each counted once for all its ranks.
  std::vector<std::string> differences;  // A sentence for each graph on which the ranks differ.
  std::vector<std::string> gaps;
};

LoggedRanks compare_logs(const std::vector<LoggedCollectives>& logged);

}  // namespace peakfuzz::schedule::intake
