// The reorder methods. Each returns the order that PyTorch 2.14 does wherever PyTorch's own bookkeeping is right.
#pragma once

#include <cstdint>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"

namespace peakfuzz::schedule {

struct PassInput {
  const Plan& plan;
  const Settings& settings;
  Tracker& tracker;  // An iterative pass starts it. The others leave it alone.
};

enum class StopReason : std::uint8_t {
  kEndOfSchedule,
  kDependency,
  kValueGuard,
  kCollectiveOrder,
  kOtherCommunication,
  kBudget,
  kHidden,
  kWouldExpose,
};

// Where an iterative pass left one collective or wait, and why.
struct Stop {
  NodeId node = kNoNode;
  StopReason reason = StopReason::kEndOfSchedule;
  NodeId blocker = kNoNode;  // The candidate that it did not pass.
  std::uint32_t moves = 0;
  std::uint32_t grouped = 0;  // The nodes that it took along.
};

struct Schedule {
  Order order;
  std::vector<Stop> stops;
};

Schedule lpmf(const PassInput& input);
Schedule bfs(const PassInput& input);
Schedule dfs(const PassInput& input);
Schedule reorder_for_peak_memory(const PassInput& input);
Schedule raise_comms(const PassInput& input);
Schedule sink_waits(const PassInput& input);
Schedule reorder_compute_for_overlap(const PassInput& input);
Schedule reorder_communication_preserving_peak_memory(const PassInput& input);
Schedule sink_waits_iterative(const PassInput& input);
Schedule simple_overlap(const PassInput& input);

}  // namespace peakfuzz::schedule
