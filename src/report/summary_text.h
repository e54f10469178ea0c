#pragma once

#include <string>

#include "src/engine/finding.h"
#include "src/engine/summary.h"

namespace peakfuzz {

// What a run covered and what it left out, for a terminal.
std::string effort_text(const Summary& summary);

// The same, and what it found.
std::string summary_text(const Summary& summary);

// The method, the check, the size and the cause, on one line.
std::string finding_line(const Finding& finding);

}  // namespace peakfuzz
