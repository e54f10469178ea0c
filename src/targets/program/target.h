// What the program suite tests. The checks don't know which kind of target answers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/engine/suite.h"
#include "src/engine/target_spec.h"
#include "src/program/compiled.h"
#include "src/program/config.h"
#include "src/program/program.h"

namespace peakfuzz::program {

struct TargetInfo {
  std::string name;
  std::vector<std::string> passes;  // The reorder methods that it can run.
  std::vector<Option> lacks;
  // What it promises. Where it does not, a failure is a hazard.
  bool reuse_keeps_peak = true;
  bool exact_memory = true;    // It estimates just what is held, and holds nothing that is dead.
  bool gets_dead_code = true;  // In a real compile, an earlier pass has removed it.
};

class Target {
 public:
  virtual ~Target() = default;

  virtual const TargetInfo& info() const = 0;
  virtual Compiled compile(const Program& program, const Config& config, const Query& query) = 0;
  // A script that shows the failure without peakfuzz. Empty if this target writes none.
  virtual std::string repro(const Program& program, const Config& config, const Failure& failure) = 0;
  virtual Tally tally(bool with_coverage) = 0;
};

// Throws InputError for an unknown planted fault.
std::unique_ptr<Target> native_target(const std::vector<std::string>& plants);
// Throws HarnessError if the worker can't start.
std::unique_ptr<Target> worker_target(const TargetSpec& spec);

}  // namespace peakfuzz::program
