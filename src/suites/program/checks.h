// Judges what a target made of a program.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/engine/check.h"
#include "src/engine/failure.h"
#include "src/suites/program/evidence.h"
#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"
#include "src/suites/program/oracle/execution.h"
#include "src/suites/program/oracle/meaning.h"
#include "src/suites/program/targets/target.h"

namespace peakfuzz::program {

inline constexpr auto kChecks = std::to_array<CheckInfo>({
    {"wrong-value", Harm::kWrongValue, "a read sees the wrong storage or version, or reused storage does not fit"},
    {"unbound-name", Harm::kCrash, "a name is passed, read, freed or returned where it does not exist"},
    {"permutation", Harm::kWrongValue, "an operation runs twice", true},
    {"ordering", Harm::kWrongValue, "no edge keeps a read and a write in order (a hazard, until a pass swaps them)"},
    {"partition", Harm::kOther, "the split does not follow the marks, or a signature lacks a constant"},
    {"budget", Harm::kMemory, "merging partitions raises the estimated peak past its budget"},
    {"reuse-peak", Harm::kMemory, "the peak is higher with buffer reuse than without"},
    {"drift", Harm::kBookkeeping, "the reuse planner's running estimate differs from a full one"},
    {"prediction", Harm::kBookkeeping, "the reuse planner misjudges the peak between a free and its reuse"},
    {"estimate", Harm::kBookkeeping, "the estimated peak differs from the storage really held"},
    {"leak", Harm::kMemory, "dead storage is never freed"},
    kCrashCheck,
    kTimeoutCheck,
});
using Check = CheckIn<kChecks>;
using CheckCounts = CheckCountsIn<kChecks>;

// Whether a path of the target's edges leads from one operation to another.
class Paths {
 public:
  Paths(std::size_t operations, std::vector<std::pair<OpId, OpId>> edges);
  bool lead(OpId from, OpId to) const { return ancestors_[to][index_of(from)]; }

 private:
  IdVector<OpId, std::vector<bool>> ancestors_;
};

// One compile, and what the oracle makes of it.
struct Run {
  Run(const Program& compiled_program, const Config& under, const Capabilities& by, const Compiled& answer,
      CheckCounts& counted);

  void applied(Check check) const { counts.count(check); }
  Failure& fail(std::string_view stage, Check check, std::string symptom, std::string headline, Json evidence);
  // The target's own name for a variable.
  std::string name(Name variable) const;

  const Program& program;
  const Config& config;
  const Capabilities& target;
  const Compiled& compiled;
  CheckCounts& counts;
  Meaning meaning;
  Paths paths;
  Execution execution;
  std::vector<Failure> failures;  // Without conditions.
};

std::string variable_name(const Program& program, const Compiled& compiled, Name variable);

// Values, names and edges.
void check_values(Run& run);
// The split into partitions, and their budget.
void check_partitions(Run& run);
// Reuse, estimates and leaks. The code must have run to its end.
void check_memory(Run& run);

}  // namespace peakfuzz::program
