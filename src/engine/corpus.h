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

// A search that kept a case. What a case reaches depends on the target, so no other may call it redundant.
struct Origin {
  std::string target;                // With its version, and the flags that change what it does.
  std::vector<std::string> methods;  // Empty means all.
  bool operator==(const Origin&) const = default;
};
// A case file has them in `grown_on`, so that they go wherever it is copied. Empty if that is not known.
using Origins = std::vector<Origin>;
Origins origins_in(std::string_view case_file, std::string_view source);

struct CorpusEntry {
  std::string path;
  CasePtr stored;
  Origins origins;
};

// Every case file under the folder, which need not exist. Other suites' cases and other JSON are passed over, and named
// in `skipped`. Throws InputError for a damaged case of this suite's format.
std::vector<CorpusEntry> read_corpus(const Suite& suite, std::string_view format, const std::string& folder,
                                     std::vector<std::string>& skipped);

// Returns whether the folder lacked it. A case that is there gains the origins, unless its own are unknown.
bool add_to_corpus(const std::string& folder, std::string_view case_text, const Origins& origins = {});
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
