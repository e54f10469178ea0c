#pragma once

#include <string>

#include "src/base/json.h"
#include "src/engine/suite_tools.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct InspectOptions {
  std::string path;  // A case file, a finding, or an archive.
  std::string out = "peakfuzz-debug";
  ViewOptions view;
  bool archive = false;
  bool trust = false;     // Somebody else's finding may have files from outside its folder packed.
  std::string view_flag;  // One of the flags that set `view`, if any was given.
};

struct Inspection {
  std::string folder;   // A new, numbered one in `out`.
  std::string page;     // The index.html of `out`.
  std::string archive;  // Empty unless one was asked for.
  Json record;          // What inspection.json holds.
  std::string table;    // The suite's comparison of the methods, if it has one.
};

// Writes a debug folder and a page. The folder of a finding gets its files and patches, so that it replays anywhere.
Inspection inspect(const InspectOptions& options, Listener& listener);

}  // namespace peakfuzz
