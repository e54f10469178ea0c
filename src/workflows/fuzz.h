#pragma once

#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct FuzzOptions {
  TestOptions test;
  CampaignChoice campaign;
  FindingFiles files;
  std::string engine;  // Empty lets the other options decide.
  // The sizes that the exhaustive engine enumerates.
  std::size_t least_enumerated = 1;
  std::size_t most_enumerated = 3;
  std::vector<std::string> corpora;
  std::string coverage_file;
  bool fail_fast = false;
  bool profile = false;
};

// Feeds generated cases to the target, and minimizes and saves what fails.
RunReport fuzz(const FuzzOptions& options, Listener& listener);

}  // namespace peakfuzz
