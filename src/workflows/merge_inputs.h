// Finds what lies in the folders and archives that `merge` was given, at any depth.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "src/base/files.h"
#include "src/engine/corpus.h"
#include "src/engine/saved_summary.h"

namespace peakfuzz {

struct MergeInputs {
  std::vector<SavedRun> runs;                          // Without those that an earlier merge among them already holds.
  std::vector<std::string> strays;                     // Likewise: the folders of findings that no summary knows of.
  std::vector<std::string> ids;                        // Of all that these two stand for.
  std::vector<std::string> replaced;                   // The ids of runs that a later one in their folder has replaced.
  std::vector<std::string> findings;                   // Every folder of a finding that is not history.
  std::vector<std::pair<std::string, Origins>> cases;  // Those of corpora, as add_to_corpus() takes them.
  std::vector<std::string> remarks;                    // On what was passed over.
  std::map<std::string, std::unique_ptr<TempFolder>> archives;  // Where each is unpacked.

  // The same text, but it names an archive where it named that archive's temporary folder.
  std::string located(std::string message) const;
};

// Throws InputError if find_merge_inputs() would pass over a run, and not only earlier merges, because it is in `out`.
void refuse_runs_in_out(const std::vector<std::string>& paths, const std::string& out);

// Passes over `out`, unless `paths` names it. Throws InputError.
MergeInputs find_merge_inputs(const std::vector<std::string>& paths, const std::string& out);

}  // namespace peakfuzz
