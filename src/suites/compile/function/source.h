// Writes a function as Python. The worker runs this text, and repro.py and the reports show it. It holds no word of the
// case's file but the names in an operation without a rule, which the reader has checked.
#pragma once

#include <string>
#include <vector>

#include "src/suites/compile/function/interpreter.h"

namespace peakfuzz::compile {

struct SourceLine {
  std::string text;  // With its indentation.
  std::optional<Id> node;
};

// Whether the function holds enough memory for its peak to matter.
bool is_large(const Meaning& meaning);

// The definition of `program`.
std::vector<SourceLine> program_lines(const Function& function, const Meaning& meaning);
// That, `inputs()`, which takes the rank if there are two, and `run(function, *inputs)`, which calls the function and
// names all that can be seen afterwards.
std::string module_source(const Function& function, const Meaning& meaning);

}  // namespace peakfuzz::compile
