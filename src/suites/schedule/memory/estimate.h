// Full estimates of a schedule's memory. Each `order` must be a topological order of the plan's graph.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule {

inline constexpr std::size_t kNeverFreed = std::numeric_limits<std::size_t>::max();

// The steps in which a buffer's bytes are held, both included. Inputs are born in step 0.
struct Lifetime {
  std::size_t born = 0;
  std::size_t dies = 0;
};

IdVector<BufferId, Lifetime> lifetimes(const Plan& plan, const Order& order);

// The pair of figures for each step.
Timeline estimate_timeline(const Plan& plan, const Order& order);

// One figure for each step, the bytes after allocating. Derived from the lifetimes.
std::vector<Bytes> estimate_steps(const Plan& plan, const Order& order);

Bytes estimate_peak(const Plan& plan, const Order& order);

// The largest figure after allocating. 0 if there are no steps.
Bytes peak_of(std::span<const Step> steps);

Bytes window_peak(const Timeline& timeline, Window window);

}  // namespace peakfuzz::schedule
