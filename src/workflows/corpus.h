#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/engine/campaign.h"
#include "src/engine/corpus.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct CorpusChange {
  std::size_t read = 0;
  std::size_t changed = 0;  // The cases that were added, or removed.
};

Origin origin_of(const TestOptions& test, const TargetSpec& target, const Judge& judge);

CorpusChange merge_corpora(const TestOptions& test, const std::vector<std::string>& folders, const std::string& out,
                           Listener& listener);
// Goes through the cases from the smallest, and removes each that reaches nothing new. A user's own files stay,
// and so do the cases that another target has kept. Those of unknown origin are only moved, to a hidden folder.
CorpusChange prune_corpus(const TestOptions& test, const std::string& folder, Listener& listener);

// The cases that were captured or imported from somebody's model. A search stays close to them, and adds nothing to
// their folders.
class ModelCorpus {
 public:
  ModelCorpus(const Suite& suite, std::size_t most_nodes, std::uint64_t seed)
      : suite_(suite), most_nodes_(most_nodes), seed_(seed) {}

  // Returns false, and adds nothing, unless the folder holds a model.
  bool add(const std::string& folder, Listener& listener);
  // The graphs of at most `most_nodes` as they are, and pieces of that size from all over the larger ones.
  const std::vector<CasePtr>& pieces() const { return pieces_; }
  // Gives each of `starts` in turn, and from then on only mutations of them.
  CaseSource cases(std::vector<CasePtr> starts) const;
  std::string remark() const;

 private:
  const Suite& suite_;
  std::size_t most_nodes_;
  std::uint64_t seed_;
  std::size_t graphs_ = 0;
  std::size_t large_graphs_ = 0;
  std::vector<CasePtr> pieces_;
};

}  // namespace peakfuzz
