// Opens the cases, findings, archives and corpora that a user names. Each function throws InputError.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/engine/corpus.h"
#include "src/engine/finding.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// The name of the case in a debug folder of `inspect`.
inline constexpr const char* kPackedCase = "graph.json";

// Like load_finding(), but a patch that is gone is replaced by its copy in the finding's folder.
StoredFinding load_packed_finding(const std::string& path);

// A path that the user gave. If it is an archive, it stays unpacked for as long as this object or a copy lives.
class InputPath {
 public:
  // With `may_hold_several`, the path of an archive that has not just one finding or case is its whole folder.
  explicit InputPath(const std::string& given, bool may_hold_several = false);

  // The given path, or the case in that debug folder, or the finding or the case in that archive.
  const std::string& path() const { return path_; }
  bool is_archive() const { return folder_ != nullptr; }
  // The same error, but it names the archive where it named the temporary folder.
  InputError located(const InputError& error) const;

 private:
  std::string given_;
  std::string path_;
  std::shared_ptr<TempFolder> folder_;
};

// A case, with the suite and the target that follow from its file and the options.
struct OpenedCase {
  InputPath source;
  RunContext context;
  std::unique_ptr<Suite> suite;
  CasePtr opened;
  std::optional<StoredFinding> finding;  // If it was one. The suite then runs only the finding's method.
};

// `path` is a case file, a finding, or an archive of either. Throws NeedsTrust if a finding's target must not start.
OpenedCase open_case(const TestOptions& test, const std::string& path);
// The same for a caller that starts no target.
OpenedCase open_case_as_data(const TestOptions& test, const std::string& path);

// Whether the folder holds cases that were captured or imported from somebody's model.
bool is_model_folder(const std::string& folder);
// The case files at any depth under a folder. Of a finding's files, only the minimized case counts.
std::vector<std::string> cases_under(const std::string& folder, Listener& listener);
std::vector<CorpusEntry> open_corpus(const SuiteKind& kind, const Suite& suite, const std::string& folder,
                                     Listener& listener);

}  // namespace peakfuzz
