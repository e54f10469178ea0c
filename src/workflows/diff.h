// Runs two targets on the same cases. They are compared by cause and not by case, because a change that alters an order
// also moves the base's own faults to other cases.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct DiffOptions {
  TestOptions test;   // Its target is the changed one.
  TargetChoice base;  // By default, the changed target without its patches and planted faults.
  CampaignChoice campaign;
  std::string out = FindingFiles().out;
};

// A method that gives another result on some cases, though no check fails on either target.
struct ChangedResult {
  std::string method;
  std::size_t nodes = 0;  // Of the first such case, minimized.
  std::size_t count = 0;
  std::string path;
};

// Each finding and each changed result is saved in a folder under `out`.
struct Diff {
  std::vector<Finding> broke;    // Only the changed target shows these.
  std::vector<Finding> hazards;  // Likewise, but they don't fail the run.
  std::vector<Finding> fixed;    // Only the base shows these.
  std::vector<ChangedResult> changed;
  std::size_t shared = 0;  // The causes that both show.
  RunReport report;        // Of the changed target, with only the findings that are new there.
};

Diff diff(const DiffOptions& options, Listener& listener);

}  // namespace peakfuzz
