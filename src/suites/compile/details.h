#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/evidence.h"
#include "src/engine/suite.h"
#include "src/suites/compile/checks.h"

namespace peakfuzz::compile {

// The read and the write that met, as lines of the program, from 0.
struct Meeting {
  std::size_t read = 0;
  std::size_t write = 0;
  std::string how;
  bool is_exact = false;  // The slip gives the very values that the compiled function gave.
  EVIDENCE_FIELDS(read, write, how, is_exact)
};

struct ProgramFacts {
  std::vector<std::string> program;
  std::optional<Meeting> meeting;
  std::int64_t live_bytes = 0;
  EVIDENCE_FIELDS(program, meeting, live_bytes)
};

// The body of report.txt, and the facts from which a page shows the same.
Explanation explain_failure(const FunctionCase& failing, const Failure& failure);

std::string blame_text(const BlameEvidence& blame);

}  // namespace peakfuzz::compile
