// Makes a run speak for its --out, however it ends.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "src/engine/saved_summary.h"
#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct OutFolder {
  std::string path;  // Empty saves nothing.
  RunScope scope;
  bool moves_findings = true;  // Those of earlier runs, to the history.
};

// Calls `run`, and saves its summary, or else the error that it throws. It writes the folder's page too.
RunReport run_into(const OutFolder& out, Listener& listener, const std::function<RunReport()>& run);
// The same for a run that learns its suite from its input, and then passes it on.
using SuiteSink = std::function<void(std::string_view suite)>;
RunReport run_into(const OutFolder& out, Listener& listener, const std::function<RunReport(const SuiteSink&)>& run);

// For a command line that was refused, so that an earlier run in the folder is not taken for this one.
void record_refusal(const OutFolder& out, const std::string& why);

}  // namespace peakfuzz
