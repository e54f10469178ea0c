#pragma once

#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// Joins the runs, findings and corpora at any depth under `folders`. `out` gets one finding for each cause, the
// summary, a page and the corpus.
RunReport merge_runs(const std::vector<std::string>& folders, const std::string& out, Listener& listener);

}  // namespace peakfuzz
