// Judges each graph that a user's script compiles.
#pragma once

#include <functional>
#include <string>

#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// Runs the script, whose processes write into these two folders. Returns its exit code.
using ScriptRunner = std::function<int(const std::string& capture, const std::string& verdicts)>;

RunReport diagnose(const FindingFiles& files, const ScriptRunner& run_script, Listener& listener);

}  // namespace peakfuzz
