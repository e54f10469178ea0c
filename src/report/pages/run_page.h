#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace peakfuzz {

// Marks a debug folder of `inspect`. The finding in one is a copy.
inline constexpr const char* kInspectionFile = "inspection.json";

struct RunPage {
  std::string path;
  std::string displaced;  // Where another index.html went, if there was one.
  std::size_t findings = 0;
  std::size_t hazards = 0;
  std::size_t earlier = 0;  // Of both, those that only earlier runs showed. The two counts above leave them out.
  std::vector<std::string> problems;  // The files that could not be read. The page lists them too.
  std::vector<std::string> errors;    // Why a run in the folder failed or has not ended.
};

// Writes index.html for the findings under `folder`, at any depth, and for its summary.json, or else those further
// down. Throws InputError if there is neither.
RunPage write_run_page(const std::string& folder);

}  // namespace peakfuzz
