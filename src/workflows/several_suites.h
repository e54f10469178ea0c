// Runs `fuzz` or `diff` on one suite after another, and reports them as one run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// The suites that were named. Otherwise the one that a flag implies, or else all that the target has. `implies_first`
// stands for the flags that only work with one suite.
std::vector<const SuiteKind*> suites_to_run(const TestOptions& test, bool implies_first = false);

// The `suite` of such a run's scope. Empty for options that the run itself will refuse.
std::string suite_asked_for(const TestOptions& test, bool implies_first = false);

// Gets the options for one suite, with its share of the time and of the cases.
using SuiteRun = std::function<RunReport(const TestOptions& test, const CampaignChoice& campaign)>;

struct SeveralSuites {
  std::vector<const SuiteKind*> kinds;
  TestOptions test;
  CampaignChoice campaign;
  bool fail_fast = false;
  TargetSpec base;  // Of a diff. Only its patches matter here.
};

RunReport run_suites(const SeveralSuites& several, const SuiteRun& run, Listener& listener);

}  // namespace peakfuzz
