// What CI systems read. docs/ci.md says how a run maps to each.
#pragma once

#include <string>

#include "src/report/run_report.h"

namespace peakfuzz {

std::string junit_xml(const RunReport& run);

// For a job's page. It stays far below the 1 MiB that GitHub shows.
std::string markdown_summary(const RunReport& run);

// Files under the absolute path `folder` get relative addresses.
std::string sarif_log(const RunReport& run, const std::string& folder);

}  // namespace peakfuzz
