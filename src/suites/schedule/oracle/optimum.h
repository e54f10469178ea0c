// The least peak over all orders that honour every `reads` and `after` edge, under the accounting of oracle::Memory.
// docs/suites.md describes the method.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule::oracle {

struct OptimumLimits {
  double seconds = 10;
  // Units of work, each about one edge looked at. A search that this limit ends gives the same result everywhere.
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
};

struct Optimum {
  Order order;  // The best that was found.
  Bytes peak = 0;
  Bytes lower_bound = 0;  // No order has a lower peak.
  bool proved = false;    // The two figures are equal.
};

// The result is no worse than the starting order or any of the hints. A hint that breaks an edge is ignored. Returns
// what it has at a limit, or once interrupted().
Optimum optimum(const Graph& graph, std::span<const Order> hints, OptimumLimits limits = {});

}  // namespace peakfuzz::schedule::oracle
