// Where a finding lives under --out. A cause has one folder, which each run that finds it rewrites. What a user added
// to the folder stays, and so does the verdict of `confirm` for as long as the target is the same.
//
//   out/ID/                 a cause that the latest run shows
//   out/ID/.earlier/HASH/   the case, the report and the verdict that an earlier run left there
//   out/history/ID/         a cause that only earlier runs showed; it moves back when it is found again
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/base/json.h"
#include "src/engine/failure.h"

namespace peakfuzz {

inline constexpr const char* kHistoryFolder = "history";

// Keeps the other processes of this machine waiting for as long as it lives.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

// The path at which to read a file of a finding. Throws InputError for a link, which in somebody else's finding could
// lead to any file of the user's. A folder of links to the files of one finding, as Bazel makes, counts as that
// finding.
std::string file_of_finding(const std::string& folder, std::string_view name);

// Whether two finding.json are about the same code under test, so that a verdict on one holds for the other.
bool have_same_target(const Json& earlier, const Json& later);
// The text of a report.txt, with these lines in place of any verdict that it has. The text around that stays.
std::string with_verdict(std::string report, std::string_view lines);

// Returns the path of the cause's folder, which is then ready to be written. `group` is a subfolder with its slash.
std::string claim_finding_folder(const std::string& out, std::string_view suite, const Cause& cause,
                                 std::string_view group = "");
// Creates or rewrites the folder. `document` becomes finding.json, and `files` must have a report.txt.
void write_finding_folder(const std::string& path, Json document, std::vector<NamedText> files);
// The files that a run wrote, as write_finding_folder() takes them.
std::vector<NamedText> files_of_finding(const std::string& path, const Json& document);
// Gives `to` the notes and the verdict that only `from` has. Both are folders of one cause.
void copy_additions(const std::string& from, const std::string& to);
// For a cause that the run has given up. Its folder goes to the history, unless this run alone wrote all of it.
void withdraw_finding(const std::string& out, const std::string& path);
// `name` is relative to `out`.
void move_to_history(const std::string& out, const std::string& name);

// The folder, if `given` is a finding's report.txt or a path that has moved to the history. Otherwise `given`.
std::string resolve_finding(const std::string& given);

}  // namespace peakfuzz
