// What the schedule suite tests.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/target.h"
#include "src/engine/target_spec.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// A method as its target declares it.
struct MethodInfo {
  std::string name;
  std::optional<double> budget;
  std::optional<Setting> budget_setting;
  std::vector<std::string> invariant;  // Of "repeat", "rename" and "scale".
  // docs/protocol.md has the meaning of these.
  bool guards_as_reads = false;
  bool functional = false;
  bool own_effect_edges = false;
  bool soft_budget = false;
  bool bounded_work = false;
  bool sampled = false;

  Promises promises(const Settings& effective) const;
};

struct Capabilities {
  std::vector<MethodInfo> methods;
  bool estimates = false;
  bool counts_work = false;
  bool is_reference = false;  // The native methods with nothing planted, which parity compares with.
  Settings defaults;          // Where they differ from the native ones.
  Settings fixed;             // No case can change these.

  // Null if it has no such method.
  const MethodInfo* find(std::string_view method) const;
  bool has_all(std::string_view pipeline) const;
  Settings effective(const Settings& of_case) const { return defaults.overridden_by(of_case).overridden_by(fixed); }
};

// Methods that only PyTorch has. They need no native twin, only the oracle.
struct TorchOnlyMethod {
  std::string_view name;
  std::string_view summary;
};
inline constexpr std::array<TorchOnlyMethod, 2> kTorchOnlyMethods = {{
    {"overlap_scheduling", "OverlapScheduler, on the graph as an FX graph (torch only)"},
    {"combo_kernels", "fuses independent kernels, as far as a memory gate allows (torch only)"},
}};

using Target = TargetOf<Request, Answer, Capabilities>;

// Throws InputError for an unknown planted fault.
std::unique_ptr<Target> native_target(const std::vector<std::string>& plants);
// Throws HarnessError if the worker can't start.
std::unique_ptr<Target> worker_target(const TargetSpec& spec);

}  // namespace peakfuzz::schedule
