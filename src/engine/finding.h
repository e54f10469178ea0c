// A finding, and its folder in the `peakfuzz.finding` format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"
#include "src/engine/target_spec.h"

namespace peakfuzz {

inline constexpr std::string_view kVersion = "0.2.0";

// Where and when a run met a case.
struct Sighting {
  std::uint64_t case_number = 0;
  double seconds = 0;
};

// One cause, with the smallest case that shows it.
struct Finding {
  Cause cause;
  FailingCase minimized;
  CasePtr original;
  CasePtr realistic;  // A larger case of the same cause in shapes that the compiler emits, if `minimized` is not one.
  std::vector<FailingCase> narrower;  // Where minimizing also ended, with further conditions.
  std::uint64_t count = 0;
  Sighting first_seen;
  bool hazard = false;
  bool known = false;
  std::string note;  // From the known file.
  std::string caveat;
  std::string path;   // Empty if it was not saved.
  std::string suite;  // Empty if it is the run's.

  bool fails_run() const { return !hazard && !known; }
};

// What all the findings of a run have in common.
struct RunContext {
  std::string suite;
  TargetSpec target;
  std::optional<std::uint64_t> seed;
  std::vector<std::string> sources;  // The file of each case, if they came from files.
};

// The entry of a summary.
Json finding_json(const Finding& finding, std::string_view suite);

struct TargetVersion {
  std::string name;
  std::string digest;  // Of the code under test. It may be empty.
};

// Writes the folder at `finding.path`, whole or not at all.
void save_finding(const Suite& suite, const TargetVersion& target, const Explanation& explanation,
                  const RunContext& context, const Finding& finding);
// The same for a part of a user's model that no suite can run. Its repro.py, if it has one, replays it.
void save_excerpt(const TargetVersion& target, const Explanation& explanation, const RunContext& context,
                  const Finding& finding);
// The command that shows the finding in this folder again.
std::string replay_command(const std::string& path, bool is_excerpt = false, bool has_repro = false);
// Gives the text of a report.txt the count of the merged runs, and the path of its copy.
void restate_for_merge(std::string& report, std::uint64_t count, const std::string& path);
void remove_finding(const std::string& path);

struct StoredFinding {
  RunContext context;
  Cause cause;
  bool hazard = false;
  std::string folder;
  Json document;       // The whole of finding.json.
  std::string source;  // How messages name that file.

  Field fields() const { return {document, source}; }
  bool is_excerpt() const { return fields().flag("excerpt", false); }
  std::string case_path() const { return folder + "/case.json"; }
};

// Whether `path` is a finding's folder, or its finding.json.
bool is_finding(const std::string& path);
// Throws InputError.
StoredFinding load_finding(const std::string& path);
StoredFinding parse_finding(std::string_view json_text, std::string_view source);

// The name of a patch's copy in a finding's folder, where `inspect` puts it.
std::string packed_patch(std::size_t index);

// The signature for the finding.json of a folder with these files. It covers all that a replay runs or passes on.
std::string signature_of(const Json& document, const std::vector<NamedText>& files);
// Whether this user's peakfuzz wrote the finding, and it has not changed since.
bool is_own(const StoredFinding& finding);

}  // namespace peakfuzz
