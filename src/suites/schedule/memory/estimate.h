// Full estimates of a schedule's memory. Each `order` must be a topological order of the plan's graph.
#pragma once

#include <span>
#include <vector>

#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule {

// The pair of figures for each step.
Timeline estimate_timeline(const Plan& plan, const Order& order);

// One figure for each step, the bytes after allocating.
std::vector<Bytes> estimate_steps(const Plan& plan, const Order& order);

Bytes estimate_peak(const Plan& plan, const Order& order);

// The largest figure after allocating. 0 if there are no steps.
Bytes peak_of(std::span<const Step> steps);

Bytes window_peak(const Timeline& timeline, Window window);

}  // namespace peakfuzz::schedule
