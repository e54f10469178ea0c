#pragma once

#include <map>
#include <optional>
#include <string>

#include "src/engine/tally.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// Compares the methods' peaks on one small graph with the least that is possible.
class GapMeter {
 public:
  GapMeter(Truth& truth, const Settings& settings);

  // Keeps the graph in `worst` if it is the method's furthest so far. An order that breaks an edge is passed over.
  // Throws HarnessError if the order beats the optimum, since the oracle must then be wrong.
  void measure(const std::string& method, const Order& order, std::map<std::string, OptimalityGap>& worst);

 private:
  Truth& truth_;
  const Settings& settings_;
  std::optional<Bytes> least_;
};

}  // namespace peakfuzz::schedule
