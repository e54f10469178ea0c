#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/cli/options.h"
#include "src/cli/packed.h"
#include "src/engine/corpus.h"
#include "src/engine/failure.h"
#include "src/engine/finding.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// A case that the user named, with the suite and the target that the file and the flags amount to.
struct OpenedCase {
  RunContext context;
  std::unique_ptr<Suite> suite;
  CasePtr opened;
  std::optional<StoredFinding> finding;  // If it was one. The suite then runs its method alone.
  Unpacked source;
};

// `path` is a case file, a finding, or an archive of either. Throws InputError.
OpenedCase open_case(const Options& options, const std::string& path);

// Says which files it passed over.
std::vector<CorpusEntry> open_corpus(const SuiteKind& kind, const Suite& suite, const std::string& folder);

// How messages name a path.
std::string source_name(const std::string& path);

}  // namespace peakfuzz
