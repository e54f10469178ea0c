// A folder of case files that outlives a run. Cases that peakfuzz adds are named after their content and appear in one
// step, so several processes can share a folder without locks. A user's own files are read, and never changed.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "src/engine/campaign.h"
#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct CorpusEntry {
  std::string path;
  CasePtr stored;
};

// Every case file under the folder, which need not exist. Other suites' cases and other JSON are passed over, and named
// in `skipped`. Throws InputError for a damaged case of this suite's format.
std::vector<CorpusEntry> read_corpus(const Suite& suite, std::string_view format, const std::string& folder,
                                     std::vector<std::string>& skipped);

// Returns whether the folder lacked it.
bool add_to_corpus(const std::string& folder, std::string_view case_text);
// Whether add_to_corpus() chose the file's name.
bool is_added_case(const std::string& path);

// The features that cases have reached so far. Safe for several threads.
class Novelty {
 public:
  // Returns whether any was new.
  bool add(const std::vector<std::uint32_t>& features);

 private:
  std::mutex mutex_;
  std::unordered_set<std::uint32_t> seen_;
};

// The corpus's own cases of at most `most_nodes` first. After them, every other case is a variation on one of its
// cases.
CaseSource with_corpus(const Suite& suite, std::vector<CasePtr> corpus, std::size_t most_nodes, std::uint64_t seed);

}  // namespace peakfuzz
