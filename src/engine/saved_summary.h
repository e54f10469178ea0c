// The `peakfuzz.summary` format: what a run leaves beside its findings.
//
// summary.json is the latest run's. Each run also leaves a copy under a name of its own in .runs/, so runs that share a
// folder, even at the same time, lose nothing and need no lock.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"

namespace peakfuzz {

inline constexpr std::string_view kSummaryFormat = "peakfuzz.summary";
inline constexpr const char* kSummaryFile = "summary.json";

// `summary` is what --json prints. In the file, each finding's `path` is relative to `folder`, which can so be moved.
void save_summary(const std::string& folder, const Json& summary);

// Without the long lists that only other commands read.
Json printed_summary(const Json& summary);

struct SavedRun {
  std::string folder;
  std::string file;
  Json summary;  // Only its format and its version have been checked.
};

// Every run that wrote to the folder, once each. Throws InputError.
std::vector<SavedRun> load_runs(const std::string& folder);

// Whether a file is a saved summary, and so no case.
bool is_summary(std::string_view content);

}  // namespace peakfuzz
