// A run's findings as bugs: one for each name of the catalogue, and one for each finding that has none.
#pragma once

#include <string>
#include <vector>

#include "src/report/run_report.h"

namespace peakfuzz {

struct BugRow {
  std::string name;
  Harm harm = Harm::kOther;  // The worst of its findings.
  bool is_new = false;       // Neither the catalogue nor a known file has it.
  bool fails_run = false;
  bool has_fix = false;
  std::string settings;  // "default", "other", or "?" for a new one.
  std::string place;     // The file and the line, if the target said.
  std::string path;      // The folder of its worst finding.
};

// The worst first. Hazards are left out.
std::vector<BugRow> bug_rows(const RunReport& run);

// Empty if the run has no finding.
std::string bugs_text(const RunReport& run);
// The commands to run next and the path of the page, after an empty line. Empty if there is neither.
std::string next_steps(const RunReport& run);

}  // namespace peakfuzz
