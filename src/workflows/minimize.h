#pragma once

#include <cstddef>
#include <string>

#include "src/engine/minimizer.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct MinimizeFileOptions {
  std::string path;    // A case file, a finding, or an archive.
  std::string output;  // Gets each smaller case as it is found.
  TestOptions test;
  std::string command;  // If given, a candidate is kept when this exits with 0, and no target runs.
  std::string check;    // Which failure to keep, if the case has several.
  double seconds = 300;
};

struct MinimizedFile {
  Minimized result;
  std::size_t original_nodes = 0;
};

MinimizedFile minimize_file(const MinimizeFileOptions& options, Listener& listener);

}  // namespace peakfuzz
