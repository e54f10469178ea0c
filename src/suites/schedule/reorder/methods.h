#pragma once

#include <span>
#include <string_view>

#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {

inline constexpr std::string_view kRaiseMethod = "reorder_communication_preserving_peak_memory";
inline constexpr std::string_view kSinkMethod = "sink_waits_iterative";

struct Method {
  std::string_view name;
  std::string_view summary;
  Schedule (*run)(const PassInput&);
  Promises (*promises)(const Settings&);

  // Runs it with a tracker of its own.
  Schedule operator()(const Plan& plan, const Settings& settings = {}) const;
};

std::span<const Method> methods();
// Null if there is none.
const Method* find_method(std::string_view name);

std::string_view describe(StopReason reason);

}  // namespace peakfuzz::schedule
