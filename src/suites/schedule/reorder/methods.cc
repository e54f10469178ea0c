#include "src/suites/schedule/reorder/methods.h"

#include <algorithm>
#include <array>

#include "src/suites/schedule/memory/tracker.h"

namespace peakfuzz::schedule {
namespace {

Promises every_edge(const Settings& /*settings*/) { return {}; }

Promises no_higher_peak(const Settings& /*settings*/) { return {.budget = 0}; }

Promises when_raising(const Settings& settings) {
  return {.budget = settings[Setting::kRaiseBudget],
          .may_pass_waits = true,
          .may_reorder_collectives = settings.on(Setting::kRaiseUnsafe)};
}

Promises when_sinking(const Settings& settings) {
  const bool passes = settings.on(Setting::kSinkPassesCollectives);
  // A wait passes a synchronous collective whatever the settings say.
  return {.budget = settings[Setting::kSinkBudget],
          .may_pass_waits = true,
          .may_reorder_collectives = passes && settings.on(Setting::kSinkUnsafe)};
}

constexpr std::array kMethods = {
    Method{"lpmf", "least peak memory first: a greedy list scheduler", lpmf, every_edge},
    Method{"bfs", "breadth first: the node whose predecessors ran earliest", bfs, every_edge},
    Method{"dfs", "depth first: the smallest node and what it needs", dfs, every_edge},
    Method{"reorder_for_peak_memory", "the first best of the given order, lpmf, bfs and dfs", reorder_for_peak_memory,
           no_higher_peak},
    Method{"raise_comms", "each collective as early as it can be", raise_comms, every_edge},
    Method{"sink_waits", "each wait as late as it can be", sink_waits, every_edge},
    Method{"reorder_compute_for_overlap", "both, with ready compute behind each collective",
           reorder_compute_for_overlap, every_edge},
    Method{kRaiseMethod, "raises collectives and their producers, within a memory budget",
           reorder_communication_preserving_peak_memory, when_raising},
    Method{kSinkMethod, "sinks waits and their consumers, within a memory budget", sink_waits_iterative, when_sinking},
    Method{"simple_overlap", "raises collectives and sinks waits one by one, never above the peak", simple_overlap,
           no_higher_peak},
};

}  // namespace

Schedule Method::operator()(const Plan& plan, const Settings& settings) const {
  IncrementalTracker tracker;
  return run({plan, settings, tracker});
}

std::span<const Method> methods() { return kMethods; }

const Method* find_method(std::string_view name) {
  const auto* found = std::ranges::find(kMethods, name, &Method::name);
  return found == kMethods.end() ? nullptr : found;
}

std::string_view describe(StopReason reason) {
  switch (reason) {
    case StopReason::kEndOfSchedule:
      return "end of the schedule";
    case StopReason::kDependency:
      return "data dependency";
    case StopReason::kValueGuard:
      return "an edge that guards a value";
    case StopReason::kCollectiveOrder:
      return "collective order";
    case StopReason::kOtherCommunication:
      return "another collective or wait";
    case StopReason::kBudget:
      return "memory budget";
    case StopReason::kHidden:
      return "already hidden";
    case StopReason::kWouldExpose:
      return "would expose other communication";
  }
  return "";
}

}  // namespace peakfuzz::schedule
