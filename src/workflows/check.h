// Judges stored cases.
#pragma once

#include <string>
#include <vector>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct CheckOptions {
  std::vector<std::string> paths;  // Case files, findings, archives, captures, or folders of them.
  TestOptions test;
  FindingFiles files;
  std::size_t jobs = 1;
};

// Runs every check on each case, and minimizes and saves what fails.
RunReport check(CheckOptions options, Listener& listener);

// Runs a finding again on its own target, or a case on the chosen one. It minimizes and saves nothing.
RunReport replay(const std::string& path, TestOptions test, Listener& listener);

}  // namespace peakfuzz
