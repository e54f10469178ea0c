#pragma once

#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {

// The orders of the methods that promise to honour every edge.
inline std::vector<Order> heuristic_orders(const Graph& graph, const Settings& settings = {}) {
  const Plan plan(graph);
  std::vector<Order> orders;
  for (const Method& method : methods()) {
    const Promises promises = method.promises(settings);
    if (!promises.may_pass_waits && !promises.may_reorder_collectives) orders.push_back(method(plan, settings).order);
  }
  return orders;
}

}  // namespace peakfuzz::schedule
