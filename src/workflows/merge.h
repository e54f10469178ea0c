#pragma once

#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// Joins the runs, findings and corpora at any depth in `paths`, which are folders or archives. `out` gets one finding
// for each cause, the summary, a page and the corpus.
RunReport merge_runs(const std::vector<std::string>& paths, const std::string& out, Listener& listener);

}  // namespace peakfuzz
