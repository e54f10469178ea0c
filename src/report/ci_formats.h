// What CI systems read. docs/ci.md says how a run maps to each.
#pragma once

#include <map>
#include <string>

#include "src/report/verdict.h"

namespace peakfuzz {

std::string junit_xml(const Verdict& verdict);

// For a job's page. It stays far below the 1 MiB that GitHub shows.
std::string markdown_summary(const Verdict& verdict);

struct SarifOptions {
  std::string version;                        // Of peakfuzz.
  std::string root;                           // An absolute folder. Files under it get relative addresses.
  std::map<std::string, std::string> checks;  // When each one fails.
};

std::string sarif_log(const Verdict& verdict, const SarifOptions& options);

}  // namespace peakfuzz
