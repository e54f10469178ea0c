#pragma once

#include <string>
#include <vector>

#include "src/engine/saved_summary.h"

namespace peakfuzz {

// What lies in the folders that `merge` was given, at any depth.
struct MergeInputs {
  std::vector<SavedRun> runs;       // Without those that an earlier merge among them already holds.
  std::vector<std::string> ids;     // Of the runs that these stand for.
  std::vector<std::string> strays;  // Folders of findings that no summary lists.
  std::vector<std::string> cases;   // The text of each case of a corpus, as add_to_corpus() takes it.
};

// Passes over `out`, unless `folders` names it. Throws InputError.
MergeInputs find_merge_inputs(const std::vector<std::string>& folders, const std::string& out);

}  // namespace peakfuzz
