// A summary as the writers for CI need it. It comes from the summary's JSON, so it serves every command and suite.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct Verdict {
  struct Entry {
    std::string id;
    std::string suite;
    Cause cause;
    std::string headline;
    std::string path;    // Empty if it has no folder.
    std::string report;  // Its report.txt, or else the headline.
    std::int64_t nodes = 0;
    std::int64_t count = 0;
    bool hazard = false;
    bool known = false;

    bool fails_run() const { return !hazard && !known; }
    // "drift in simple_overlap".
    std::string title() const;
  };

  std::string suite;  // Empty if several were merged.
  std::string seed;   // Likewise, or if there was none.
  std::int64_t cases = 0;
  double seconds = 0;
  bool interrupted = false;
  std::string error;           // Why the run could not be made, or says nothing.
  std::vector<Entry> entries;  // Those that fail the run come first, and hazards last.
  Tally tally;
  std::vector<std::string> remarks;

  // Reads each finding's report from its folder. Throws InputError.
  static Verdict of(const Field& summary);

  std::size_t failures() const;
  // "Ran 10 cases on native in 0.1 s (suite schedule, seed 1)."
  std::string effort() const;
  // The runs of each method.
  std::map<std::string, std::uint64_t> methods() const;
  // Null if the target did not say. A pipeline's is that of its first stage that has one.
  const SourcePlace* source_of(const std::string& method) const;
};

// For a terminal.
std::string verdict_text(const Verdict& verdict);

}  // namespace peakfuzz
