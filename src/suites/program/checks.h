// Judges what a target made of a program.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/oracle/program/execution.h"
#include "src/oracle/program/meaning.h"
#include "src/program/compiled.h"
#include "src/program/config.h"
#include "src/program/program.h"
#include "src/targets/program/target.h"

namespace peakfuzz::program {

enum class Check : std::uint8_t {
  kWrongValue,
  kUnboundName,
  kPermutation,
  kOrdering,
  kPartition,
  kBudget,
  kReusePeak,
  kDrift,
  kPrediction,
  kEstimate,
  kLeak,
  kCrash,
  kTimeout,
};

struct CheckInfo {
  std::string_view name;
  std::string_view summary;
};

inline constexpr std::array<CheckInfo, 13> kChecks = {{
    {"wrong-value", "a read sees the wrong storage or version, or reused storage does not fit"},
    {"unbound-name", "a name is passed, read, freed or returned where it does not exist"},
    {"permutation", "an operation runs twice"},
    {"ordering", "no edge keeps a read and a write in order (a hazard, until a pass swaps them)"},
    {"partition", "the split does not follow the marks, or a signature lacks a constant"},
    {"budget", "merging partitions raises the estimated peak past its budget"},
    {"reuse-peak", "the peak is higher with buffer reuse than without"},
    {"drift", "the reuse planner's running estimate differs from a full one"},
    {"prediction", "the reuse planner misjudges the peak between a free and its reuse"},
    {"estimate", "the estimated peak differs from the storage really held"},
    {"leak", "dead storage is never freed"},
    {"crash", "the compiler raises or dies on a valid program"},
    {"timeout", "the compiler hangs on a valid program"},
}};

using CheckCounts = std::array<std::uint64_t, kChecks.size()>;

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
  Run(const Program& compiled_program, const Config& under, const TargetInfo& by, const Compiled& answer,
      CheckCounts& counted);

  void applied(Check check) const { ++counts[index_of(check)]; }
  Failure& fail(std::string_view stage, Check check, std::string symptom, std::string headline, Json evidence);
  // The target's own name for a variable.
  std::string name(Name variable) const;

  const Program& program;
  const Config& config;
  const TargetInfo& target;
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
