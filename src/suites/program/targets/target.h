// What the program suite tests.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "src/engine/target.h"
#include "src/engine/target_spec.h"
#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

struct Capabilities {
  std::vector<std::string> passes;  // The reorder methods that it can run.
  std::vector<Option> lacks;
  // What it promises. Where it does not, a failure is a hazard.
  bool reuse_keeps_peak = true;
  bool exact_memory = true;    // It estimates just what is held, and holds nothing that is dead.
  bool gets_dead_code = true;  // In a real compile, an earlier pass has removed it.
};

struct Request {
  const Program* program;
  const Config* config;
  bool cover = false;  // Asks for the branches taken.
};

using Target = TargetOf<Request, Compiled, Capabilities>;

// Throws InputError for an unknown planted fault.
std::unique_ptr<Target> native_target(const std::vector<std::string>& plants);
// Throws HarnessError if the worker can't start.
std::unique_ptr<Target> worker_target(const TargetSpec& spec);

}  // namespace peakfuzz::program
