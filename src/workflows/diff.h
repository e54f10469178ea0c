// Runs two targets on the same cases. They are compared by cause and not by case, because a change that alters an order
// also moves the base's own faults to other cases.
#pragma once

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct DiffOptions {
  TestOptions test;   // Its target is the changed one.
  TargetChoice base;  // By default, the changed target without its patches and planted faults.
  CampaignChoice campaign;
  FindingFiles files;  // What is known does not count as broken.
};

// Reports the changed target, with only the findings that are new there. Its summary also has the members of a
// Comparison. Each finding and each changed result is saved in a folder under `files.out`.
RunReport diff(const DiffOptions& options, Listener& listener);

}  // namespace peakfuzz
