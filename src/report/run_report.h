// How a run went, for a terminal and for the writers of CI's files. It is read from the summary's JSON, so the same
// code reports a run that just ended and runs that were merged.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/engine/finding.h"
#include "src/engine/tally.h"

namespace peakfuzz {

struct RunReport {
  // A finding or a hazard.
  struct Entry {
    std::string id;
    std::string suite;
    Cause cause;
    std::string headline;
    std::string path;  // Empty if it has no folder.
    std::int64_t nodes = 0;
    std::int64_t count = 0;
    bool hazard = false;
    bool known = false;

    Harm harm = Harm::kOther;

    static Entry of(const Field& field, bool hazard);
    // Its bug, check, method, size and cause.
    std::string line() const;
    bool fails_run() const { return !hazard && !known; }
    // Such as "drift in simple_overlap".
    std::string title() const;
    // Reads its report.txt. Without one, gives the headline.
    std::string report() const;
  };

  Json summary;
  std::string suite;   // Empty if runs of several were merged.
  std::string engine;  // Empty in that case too, or if no cases were generated.
  std::string seed;    // Likewise.
  std::int64_t cases = 0;
  double seconds = 0;
  bool interrupted = false;
  std::string error;           // Why the run could not be made, or why its result means nothing.
  std::vector<Entry> entries;  // Those that fail the run come first, and hazards last.
  Tally tally;
  std::vector<std::string> remarks;
  std::string page;  // Its path, if one was written.

  // Throws InputError.
  static RunReport of(Json summary);

  std::size_t failures() const;
  // The same three groups of entries, each by falling harm.
  std::vector<Entry> worst_first() const;
  // Such as "Ran 10 cases on native in 0.1 s (suite schedule, engine random, seed 1)."
  std::string effort() const;
  // A section of the tally's counts, such as "methods". Empty if there is none.
  std::map<std::string, std::uint64_t> counts(const std::string& section) const;
  // Null if the target did not say. For a pipeline, it is the source of the first stage that has one.
  const SourcePlace* source_of(const std::string& method) const;
};

// What the run covered and what it left out.
std::string effort_text(const RunReport& run, bool with_counters);
// What it found, then its effort, and then what to do next.
std::string run_text(const RunReport& run, bool with_counters = false);
// A replay tries no fixes, so it has no table of bugs.
std::string replay_text(const RunReport& run, bool with_counters);
// The check, the method, the size and the cause, on one line.
std::string finding_line(const Finding& finding);

}  // namespace peakfuzz
