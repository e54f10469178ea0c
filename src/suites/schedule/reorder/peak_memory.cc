#include <utility>

#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {

Schedule reorder_for_peak_memory(const PassInput& input) {
  Schedule best = {starting_order(input.plan.graph)};
  Bytes least = peak_of(input.plan.start);
  for (const auto method : {lpmf, bfs, dfs}) {
    Schedule schedule = method(input);
    const Bytes peak = estimate_peak(input.plan, schedule.order);
    if (peak < least) {
      least = peak;
      best = std::move(schedule);
    }
  }
  return best;
}

}  // namespace peakfuzz::schedule
